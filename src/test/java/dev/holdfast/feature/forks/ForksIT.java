package dev.holdfast.feature.forks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.feature.authoring.Author;
import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import io.restassured.response.ExtractableResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a fork has of its parent, and the routes' contract. */
class ForksIT {
    private final Node node = Node.shared();
    private final Repo parent = Repo.create(node);

    @Test
    void aForkHasTheBranchesTagsAndDefaultBranchAndNothingElse() throws IOException {
        Git git = Git.init(node.token());
        String tip = git.commits("trunk", 2).get(1);
        git.run("tag", "--annotate", "--message", "One", "v1", "trunk~");
        List<String> left = Stream.of("hidden", "other", "pinned")
                .map(name -> git.run("commit-tree", "trunk^{tree}", "-p", tip, "-m", name))
                .toList();
        git.run(
                "push",
                parent.url(),
                "trunk",
                "trunk:refs/heads/zweig/ü",
                "v1",
                left.get(0) + ":refs/heads/hidden",
                left.get(1) + ":refs/other/one",
                left.get(2) + ":refs/other/two");
        parent.pin("review", left.get(2)).statusCode(200);
        parent.patch(Map.of("default_branch", "zweig/ü")).statusCode(200);
        try (Wire wire = new Wire(node)) {
            wire.call("PUT", parent.path("/rules"), List.of(Map.of("pattern", "refs/heads/hid*", "hidden", true)))
                    .expect(200);
        }

        ExtractableResponse<?> made = parent.post(
                        "/forks", Author.with(Forks.body(), "expires_at", "2999-01-01T01:00:00+01:00"))
                .statusCode(201)
                .body("forked_from", equalTo((int) parent.id()))
                .body("default_branch", equalTo("zweig/ü"))
                .body("expires_at", equalTo("2999-01-01T00:00:00Z"))
                .body("quota_bytes", nullValue())
                .extract();

        Repo fork = new Repo(node, made.jsonPath().getLong("id"));
        assertThat(made.header("Location")).endsWith(fork.path(""));
        fork.get("").header("ETag", made.header("ETag"));
        assertThat(made.jsonPath().getLong("size_bytes"))
                .isPositive()
                .isEqualTo(ReplicaFile.PACK.in(fork.directory()).stream()
                        .mapToLong(pack -> pack.toFile().length())
                        .sum());
        assertThat(fork.refs())
                .isEqualTo(OnDisk.refs(fork.directory()))
                .isEqualTo(Map.of(
                        "refs/heads/trunk",
                        tip,
                        "refs/heads/zweig/ü",
                        tip,
                        "refs/tags/v1",
                        git.run("rev-parse", "v1")));
        assertThat(git.run("ls-remote", "--symref", fork.url()))
                .contains("ref: refs/heads/zweig/ü\tHEAD", "refs/tags/v1^{}");
        fork.get("/pins").body("$", empty());
        fork.get("/rules").body("$", empty());
        Forks.assertExact(fork);
    }

    @Test
    void theForkOfAnEmptyRepositoryTakesItsFirstBranchAsTheDefault() {
        Repo fork = Forks.of(parent);
        assertThat(fork.refs()).isEmpty();

        fork.pushCommits("first", 1);

        fork.get("").body("default_branch", equalTo("first"));
        Forks.of(Repo.withDefaultBranch(node, "trunk")).get("").body("default_branch", equalTo("trunk"));
    }

    @Test
    void aRequestThatIsSentAgainGetsItsFirstAnswer() {
        Map<String, String> body = Forks.body();
        String key = UUID.randomUUID().toString();
        Supplier<String> send = () -> node.api()
                .request()
                .header("Idempotency-Key", key)
                .contentType("application/json")
                .body(body)
                .post(parent.path("/forks"))
                .then()
                .statusCode(201)
                .extract()
                .asString();

        assertThat(send.get()).isEqualTo(send.get());
        parent.get("/forks").body("relative_path", contains(body.get("relative_path")));
        Api.problem(parent.post("/forks", body), 409, "already_exists");
    }

    @Test
    void badRequestsAreRefused() {
        Api.invalid(parent.post("/forks", Map.of()), "relative_path");
        Api.invalid(parent.post("/forks", Map.of("relative_path", "a/../b")), "relative_path");
        Api.invalid(parent.post("/forks", Author.with(Forks.body(), "expires_at", "tomorrow")), "expires_at");
        Repo unknown = new Repo(node, 1L << 60);
        Api.problem(unknown.post("/forks", Forks.body()), 404, "repository_not_found");
        Api.problem(unknown.get("/forks"), 404, "repository_not_found");
        limitedTo(parent.id()).post(parent.path("/forks"), Forks.body()).statusCode(403);
    }

    @Test
    void forksAreListedAndAnnounced() {
        List<Long> ids = Stream.generate(() -> Forks.of(parent).id()).limit(3).toList();
        Api limited = limitedTo(parent.id(), ids.get(1));

        assertThat(node.api().list(parent.path("/forks?limit=2")))
                .extracting(fork -> ((Number) fork.get("id")).longValue())
                .isEqualTo(ids);
        limited.get(parent.path("/forks")).body("id", contains(ids.get(1).intValue()));
        limited.get("/repositories/" + ids.get(0) + "/forks").statusCode(404);
        Watch.until(() -> assertThat(node.stores()
                        .sql(
                                "SELECT type, repository_id, (details ->> 'fork_id')::bigint AS fork FROM events WHERE repository_id IN (?, ?)",
                                parent.id(),
                                ids.get(0)))
                .extracting("type", "repository_id", "fork")
                .contains(
                        tuple("repository_created", ids.get(0), null),
                        tuple("repository_forked", parent.id(), ids.get(0))));
    }

    private Api limitedTo(Long... ids) {
        Map<String, ?> token = Map.of("name", "forks-" + UUID.randomUUID(), "scope", "admin", "repository_ids", ids);
        return node.api()
                .as(node.api().post("/tokens", token).statusCode(201).extract().path("token"));
    }
}
