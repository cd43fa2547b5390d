package dev.holdfast.platform.http;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasSize;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ExtractableResponse;
import io.restassured.response.ValidatableResponse;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No answer grows with what is stored, and each says how to get the rest. */
@Tag("slow")
class BoundsIT {
    private final Node node = Node.shared();
    private final Api api = node.api();
    private final Repo repo = Repo.create(node);
    private final Git git = Git.init(node.token());

    @AfterEach
    void deleteTheRepository() {
        api.delete(repo.path("")).statusCode(204);
    }

    @Test
    void aPinShowsItsFirstOwnersAndTheRestArePaged() {
        List<String> shas = repo.pushCommits("main", 202);
        String crowded = Collections.min(shas);
        repo.pin("a", shas.toArray(String[]::new)).statusCode(200);
        node.stores().sql("""
                INSERT INTO pin_owners (repository_id, sha, owner, source, promised)
                SELECT ?, ?, 'owner/' || n, 'test', false FROM generate_series(1001, 3000) n""", repo.id(), crowded);

        repo.get("/pins")
                .body("[0].owners", hasSize(100))
                .body("[0].owners_truncated", equalTo(true))
                .body("[1].owners_truncated", equalTo(false));
        repo.get("/pins?limit=1000").body("[0].owners", hasSize(50));
        repo.get("/pins?owner=owner/3000")
                .body("[0].owners", hasSize(101))
                .body("[0].owners[-1].owner", equalTo("owner/3000"));
        repo.get("/pins/" + crowded).body("owners", hasSize(1000)).body("owners_truncated", equalTo(true));
        repo.get("/commits/" + shas.get(0) + "/retained-by")
                .body("pins[0].owners", hasSize(50))
                .body("pins[0].owners_truncated", equalTo(true));
        assertThat(api.list(repo.path("/pins/" + crowded + "/owners?limit=700")))
                .extracting(owner -> owner.get("owner").toString())
                .hasSize(2001)
                .doesNotHaveDuplicates()
                .isSorted();
        problem(repo.get("/pins/" + "1".repeat(40) + "/owners"), 404, "not_found");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void whatRetainsACommitIsPagedToTheEndOfEachList(int limit) {
        List<String> shas = repo.pushCommits("main", 7);
        updateRefs(5, "refs/tags/stays-", null, shas.get(6));
        updateRefs(2, "refs/tags/goes-", null, shas.get(6));
        updateRefs(2, "refs/tags/goes-", shas.get(6), null);
        repo.pin("written", shas.subList(0, 4).toArray(String[]::new)).statusCode(200);
        repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        repo.pin("waiting", shas.subList(4, 7).toArray(String[]::new)).statusCode(202);
        String path = repo.path("/commits/" + shas.get(0) + "/retained-by");
        Map<String, List<Object>> paged = new HashMap<>();

        for (String next = path + "?limit=" + limit; next != null; ) {
            ExtractableResponse<?> page = api.get(next).statusCode(200).extract();
            Stream.of("refs", "pins", "log_entries")
                    .forEach(list -> paged.computeIfAbsent(list, name -> new ArrayList<>())
                            .addAll(page.jsonPath().getList(list)));
            next = page.header("Link") == null ? null : page.header("Link").replaceAll("<(.*)>.*", "$1");
            assertThat(page.<Boolean>path("truncated")).isEqualTo(next != null);
        }

        assertThat(api.get(path)
                        .body("refs", hasSize(6))
                        .body("pins", hasSize(7))
                        .body("log_entries", hasSize(2))
                        .extract()
                        .jsonPath()
                        .<String, Object>getMap("$"))
                .containsAllEntriesOf(paged);
        invalid(api.get(path + "?cursor=YQ"), "cursor");
    }

    @Test
    void aCommitIsCutAndItsBytesHaveTheRest() {
        String parents = git.commits("side", 1001).stream()
                .map(sha -> "parent " + sha + "\n")
                .collect(Collectors.joining());
        String person = "n".repeat(2000) + " <a@example.invalid> 1 +0000";
        String commit = "tree %s\n%sauthor %s\ncommitter %s\n\n%s\n"
                .formatted(git.run("mktree"), parents, person, person, "🎉".repeat(1_500_000));
        String sha = git.pipe(commit.getBytes(UTF_8), "hash-object", "-t", "commit", "-w", "--stdin");
        git.run("push", "--quiet", repo.url(), sha + ":refs/heads/main");

        ExtractableResponse<?> cut = repo.get("/commits/" + sha)
                .body("truncated", equalTo(true))
                .body("parents", hasSize(1000))
                .body("author.name", equalTo("n".repeat(1024)))
                .extract();

        assertThat(cut.<String>path("message")).isEqualTo("🎉".repeat(256 << 10));
        assertThat(repo.get("/commits/" + sha + "/raw")
                        .statusCode(200)
                        .extract()
                        .asByteArray())
                .isEqualTo(commit.getBytes(UTF_8));
        repo.get("/commits/" + git.run("rev-parse", "side")).body("truncated", equalTo(false));
        repo.get("/commits/" + git.run("rev-parse", "side") + "/retained-by").body("refs", hasSize(1));
        assertThat(repo.canFetch(sha)).isTrue();
        repo.prune(0);
        problem(repo.get("/commits/" + git.run("mktree") + "/raw"), 404, "not_found");
    }

    @Test
    void aPageOfLongFileNamesEndsEarly() {
        String blob = git.pipe(new byte[0], "hash-object", "-w", "--stdin");
        List<String> names =
                IntStream.range(100, 400).mapToObj(i -> i + "x".repeat(3997)).toList();
        String entries = names.stream()
                .map(name -> "100644 blob " + blob + "\t" + name + "\n")
                .collect(Collectors.joining());
        String sha = git.run("commit-tree", "-m", "Long names", git.pipe(entries.getBytes(UTF_8), "mktree"));
        git.run("push", "--quiet", repo.url(), sha + ":refs/heads/main");
        String path = repo.path("/commits/" + sha + "/files?limit=1000");

        api.get(path).body("$", hasSize(263));
        assertThat(api.list(path)).extracting(entry -> entry.get("name")).isEqualTo(names);
    }

    @Test
    void aPageOfTokensWithManyRepositoriesEndsEarly() {
        String name = UUID.randomUUID().toString();
        node.stores().sql("""
                INSERT INTO tokens (hash, name, scope, repository_ids)
                SELECT sha256((? || n)::bytea), ?, 'read', ARRAY(SELECT generate_series(1, 10000)) FROM generate_series(1, 5) n""", name, name);
        try {
            assertThat(api.get("/tokens?limit=1000").extract().asString().length())
                    .isLessThan(400_000);
            assertThat(api.list("/tokens?limit=1000"))
                    .filteredOn(token -> token.get("name").equals(name))
                    .hasSize(5);
        } finally {
            node.stores().sql("DELETE FROM tokens WHERE name = ?", name);
        }
    }

    @Test
    void anErrorDoesNotRepeatAllThatItWasSent() {
        ValidatableResponse refusal =
                problem(api.post("/tokens", Map.of("x".repeat(40_000), 1)), 400, "invalid_argument");

        assertThat(refusal.body("detail", containsString("is not a known field"))
                        .extract()
                        .asString())
                .hasSizeLessThan(1000);
    }

    private void updateRefs(int count, String prefix, String from, String to) {
        List<JsonObject> updates = IntStream.range(0, count)
                .mapToObj(i -> JsonObject.of("name", prefix + i, "old_sha", from, "new_sha", to))
                .toList();
        repo.post(
                        "/ref-transactions",
                        JsonObject.of("updates", new JsonArray(updates)).encode())
                .statusCode(200);
    }
}
