package dev.holdfast.feature.tokens;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.path.json.JsonPath;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The scope {@code push}, and a token's {@code refs} and {@code ttl_seconds}. */
class TokenRightsIT {
    private final Node node = Node.shared();
    private final Api admin = node.api();

    @Test
    void aPushTokenPushesButNeitherMakesNorReleasesAPin() {
        Repo repo = Repo.create(node);
        String token = TokensIT.issue(admin, Map.of("name", "contributor", "scope", "push"))
                .getString("token");
        Api api = admin.as(token);
        Git git = Git.init(token);
        List<String> shas = git.commits("main", 2);
        git.run("push", "--quiet", repo.url(), "main");
        repo.pin("review", shas.get(0));
        repo.awaitPin(shas.get(0), "kept");

        assertThat(git.attempt("push", repo.url(), "main:refs/keep-around/" + shas.get(1))
                        .err())
                .contains("making a pin needs a token with the scope write");
        assertThat(git.attempt("push", repo.url(), ":refs/keep-around/" + shas.get(0))
                        .succeeded())
                .isFalse();
        problem(api.delete(repo.path("/pins?owner=review")), 403, "forbidden");
        for (String path : List.of("/keep-around", "/notes", "/notes/import", repo.path("/ref-transactions"))) {
            problem(api.post(path, Map.of()), 403, "forbidden");
        }

        assertThat(api.list(repo.path("/pins"))).map(pin -> pin.get("sha")).containsExactly(shas.get(0));
    }

    @Test
    void aTokenWithRefsChangesOnlyThose() {
        Repo repo = Repo.create(node);
        String main = repo.pushCommits("main", 1).get(0);
        List<String> refs = List.of("refs/heads/agent/*", "refs/tags/one");
        JsonPath issued = TokensIT.issue(admin, Map.of("name", "agent", "scope", "write", "refs", refs));
        Api api = admin.as(issued.getString("token"));
        Git git = Git.init(issued.getString("token"));
        String sha = git.commits("work", 1).get(0);

        Git.Result push = git.attempt(
                "push",
                repo.url(),
                "work:refs/heads/agent/a/b",
                "work:refs/tags/one",
                "work:refs/tags/one2",
                "+work:refs/heads/main",
                "work:refs/keep-around/" + sha);
        Git.Result atomic =
                git.attempt("push", "--atomic", repo.url(), "work:refs/heads/agent/c", "work:refs/heads/agent2");
        Map<String, String> update = Map.of("name", "refs/heads/main", "old_sha", main, "new_sha", sha);
        problem(api.post(repo.path("/ref-transactions"), Map.of("updates", List.of(update))), 403, "ref_denied")
                .body("ref", equalTo("refs/heads/main"));

        assertThat(push.err()).contains("refs/heads/main is not among the refs that this token may change");
        assertThat(atomic.succeeded()).isFalse();
        assertThat(repo.refs())
                .isEqualTo(Map.of("refs/heads/main", main, "refs/heads/agent/a/b", sha, "refs/tags/one", sha));
        assertThat(api.list(repo.path("/pins"))).isEmpty();
        assertThat(issued.getList("refs")).isEqualTo(refs);
        api.get("/tokens/current").body("refs", contains(refs.toArray()));
        assertThat(admin.list("/tokens")).anyMatch(token -> refs.equals(token.get("refs")));
    }

    @Test
    void refsThatWouldNotLimitAsTheySeemToAreRefused() {
        for (List<String> refs : List.of(
                List.<String>of(),
                List.of("main"),
                List.of(""),
                Collections.<String>singletonList(null),
                Collections.nCopies(101, "refs/*"))) {
            invalid(admin.post("/tokens", Map.of("name", "x", "scope", "push", "refs", refs)), "refs");
        }
        invalid(admin.post("/tokens", Map.of("name", "x", "scope", "admin", "refs", List.of("refs/heads/a"))), "refs");
    }

    @Test
    void aTimeToLiveBecomesAnExpiry() {
        Instant before = Instant.now();
        JsonPath issued = TokensIT.issue(admin, Map.of("name", "brief", "scope", "read", "ttl_seconds", 600));

        assertThat(Instant.parse(issued.getString("expires_at")))
                .isBetween(before.plusSeconds(599), Instant.now().plusSeconds(601));
        for (long ttl : List.of(0L, -1L, Long.MAX_VALUE)) {
            invalid(admin.post("/tokens", Map.of("name", "x", "scope", "read", "ttl_seconds", ttl)), "ttl_seconds");
        }
        invalid(
                admin.post(
                        "/tokens",
                        Map.of("name", "x", "scope", "read", "ttl_seconds", 1, "expires_at", "2099-01-01T00:00:00Z")),
                "ttl_seconds");
    }
}
