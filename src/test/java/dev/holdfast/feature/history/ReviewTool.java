package dev.holdfast.feature.history;

import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.cluster.OnThreeNodes;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import io.restassured.path.json.JsonPath;
import io.restassured.response.ExtractableResponse;
import io.restassured.response.ValidatableResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A merge request and its leaked secret in a cluster, and what else must hold across nodes. Calls go through all three. */
public abstract class ReviewTool extends OnThreeNodes {
    private static final String MAIN = "refs/heads/main";
    private static final String SECRET = "password=hunter2";

    private final Node a = cluster.node("a");
    private final Node b = cluster.node("b");
    private final Node c = cluster.node("c");
    private final Repo upstream = Repo.create(a);
    private final Repo fork = Repo.create(b);

    @Test
    void aMergeRequestLivesFromItsFirstPushUntilItsSecretIsGone() {
        Git maintainer = Git.init(a.token());
        String base = maintainer.commit("Begin");
        maintainer.run("push", "--quiet", upstream.url(), "main");
        Api tool = c.api().as(token("write", upstream, fork).getString("token"));

        // A contributor can push to the fork, and to nothing else.
        Git contributor =
                Git.cloneOf(upstream.url(), a.token()).as(token("push", fork).getString("token"));
        String first = contributor.commit("Add settings", "settings", SECRET + "\n");
        String secret = contributor.run("rev-parse", "HEAD:settings");
        contributor.run("push", "--quiet", fork.url(), "HEAD:refs/heads/topic");
        assertThat(contributor
                        .attempt("push", upstream.url(), "HEAD:refs/heads/topic")
                        .err())
                .contains("not found");

        // The merge request pins its head in both, and a reviewer leaves a note.
        pinInBoth(tool, first);
        int note = tool.post(
                        "/notes",
                        Map.of(
                                "noteable",
                                Map.of("type", "merge_request", "id", "42"),
                                "project_id",
                                7,
                                "author",
                                "reviewer",
                                "body",
                                "Is that the real one?",
                                "position",
                                Map.of(
                                        "repository_id",
                                        upstream.id(),
                                        "base_sha",
                                        base,
                                        "head_sha",
                                        first,
                                        "path",
                                        "settings",
                                        "line",
                                        1)))
                .statusCode(201)
                .extract()
                .path("id");

        // The branch is force-pushed, and the old diff outlives even a prune.
        contributor.run("reset", "--quiet", "--hard", base);
        String second = contributor.commit("Add settings", "settings", "password=$PASSWORD\n");
        contributor.run("push", "--quiet", "--force", fork.url(), "HEAD:refs/heads/topic");
        pinInBoth(tool, second);
        upstream.prune(0);
        cluster.nodes()
                .forEach(node -> upstream.via(node)
                        .get("/diff?from={}&to={}", base, first)
                        .body(containsString("+" + SECRET)));

        // The merge is a compare-and-set.
        moveMain(tool, base, second).statusCode(200);
        problem(moveMain(tool, base, first), 409, "ref_conflict").body("actual_sha", equalTo(second));

        // A mistaken force-push is undone from the history.
        maintainer.run("push", "--quiet", "--force", upstream.via(b).url(), "main");
        JsonPath mistake = tool.get(upstream.path("/ref-changes?limit=1&ref=" + MAIN))
                .extract()
                .jsonPath();
        moveMain(tool, mistake.getString("[0].new_sha"), mistake.getString("[0].old_sha"))
                .statusCode(200);
        assertThat(upstream.refs()).isEqualTo(Map.of(MAIN, second));

        // The operator finds all that retains the secret, releases it, and prunes.
        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(cluster.nodes())
                        .allSatisfy(node -> assertThat(objectsOnDisk(node)).contains(first, secret)));
        retainers(upstream, first)
                .body("refs", empty())
                .body("pins.owners.owner.flatten()", contains("merge_request/42", "note/" + note));
        retainers(fork, first).body("pins.sha", contains(first)).body("log_entries.name", contains("refs/heads/topic"));
        a.api().delete("/notes/" + note).statusCode(204);
        for (Repo repo : List.of(upstream, fork)) {
            a.api()
                    .delete(repo.path("/pins?owner=merge_request/42&sha=" + first))
                    .statusCode(204);
            retainers(repo, first).body("pins", empty());
            repo.prune(0);
        }

        for (Node node : cluster.nodes()) {
            assertThat(objectsOnDisk(node)).contains(second).doesNotContain(first, secret);
            problem(upstream.via(node).get("/commits/" + first + "/files/settings"), 404, "not_found");
        }
        assertThat(fork.canFetch(first)).isFalse();
    }

    @Test
    void aNodeWithoutAReplicaStreamsReadsAndPassesOnRefusals() {
        Repo single = Repo.create(a, Map.of("relative_path", "single.git", "replication_factor", 1));
        Git git = Git.init(a.token());
        String text = "line\n".repeat(100_000);
        String sha = new Draft().file("caf\\351", text).push(git, single);

        for (Node node : cluster.nodes()) {
            Repo repo = single.via(node);
            repo.get("/commits/" + sha + "/files").body("encoded_name", contains("caf%E9"));
            assertThat(repo.get("/commits/" + sha + "/files/caf%E9").extract().asString())
                    .hasSameSizeAs(text);
            assertThat(repo.get("/diff?from={}&to={}", "0".repeat(40), sha)
                            .extract()
                            .asString())
                    .hasLineCount(100_006);
            retainers(repo, sha).body("refs.sha", contains(sha));
            problem(repo.get("/diff?from={}&to={}", "1".repeat(40), sha), 404, "not_found");
            problem(repo.get("/commits/" + "1".repeat(40) + "/retained-by"), 404, "not_found");
        }
    }

    @Test
    void aReaderThatGoesFromNodeToNodeMissesNoEventOfConcurrentWriters() {
        String after = a.api().get("/events?repository_id=0").extract().header("Holdfast-Next-After");
        List<CompletableFuture<List<Long>>> writers = IntStream.range(0, 6)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> Stream.generate(
                                        () -> Repo.create(cluster.node(i % 3)).id())
                                .limit(4)
                                .toList(),
                        task -> new Thread(task).start()))
                .toList();

        List<Long> told = new ArrayList<>();
        boolean last = false;
        for (int turn = 0; !last; turn++) {
            last = writers.stream().allMatch(CompletableFuture::isDone);
            ExtractableResponse<?> page = cluster.node(turn % 3)
                    .api()
                    .get("/events?after=" + after)
                    .statusCode(200)
                    .extract();
            told.addAll(
                    page.jsonPath().getList("findAll { it.type == 'repository_created' }.repository_id", Long.class));
            after = page.header("Holdfast-Next-After");
        }

        assertThat(told)
                .containsExactlyInAnyOrderElementsOf(writers.stream()
                        .flatMap(writer -> writer.join().stream())
                        .toList());
    }

    @Test
    void aRevocationIsImmediateOnOneNodeAndReachesTheOthers() {
        JsonPath issued = token("write", fork);
        String token = issued.getString("token");
        cluster.nodes().forEach(node -> node.api().as(token).get(fork.path("")).statusCode(200));

        a.api().delete("/tokens/" + issued.getLong("id")).statusCode(204);

        a.api().as(token).get(fork.path("")).statusCode(401);
        problem(a.api().delete("/tokens/" + issued.getLong("id")), 404, "not_found");
        for (Node node : cluster.nodes()) {
            await().atMost(Duration.ofSeconds(10))
                    .untilAsserted(() -> assertThat(node.api()
                                    .as(token)
                                    .get(fork.path(""))
                                    .extract()
                                    .statusCode())
                            .isEqualTo(401));
            assertThat(Git.empty(token)
                            .attempt("ls-remote", fork.via(node).url())
                            .err())
                    .contains("Authentication failed");
        }
    }

    @Test
    void theOtherNodesCopyTheNumberOfWaitingPinsFromTheFirst() {
        cluster.stores().sql("INSERT INTO node_samples VALUES ('a', now() + interval '1 hour', 5, 0, 123456)");

        await().untilAsserted(() -> assertThat(
                        cluster.stores().sql("SELECT DISTINCT node FROM node_samples WHERE waiting_pins = 123456"))
                .hasSize(3));

        cluster.stores().sql("DELETE FROM node_samples WHERE at > now()");
    }

    private JsonPath token(String scope, Repo... repos) {
        List<Long> ids = Stream.of(repos).map(Repo::id).toList();
        return a.api()
                .post("/tokens", Map.of("name", "story", "scope", scope, "repository_ids", ids))
                .statusCode(201)
                .extract()
                .jsonPath();
    }

    private void pinInBoth(Api tool, String sha) {
        tool.post(
                        "/keep-around",
                        Map.of(
                                "repositories",
                                List.of(Map.of("id", upstream.id()), Map.of("id", fork.id())),
                                "shas",
                                List.of(sha),
                                "owner",
                                "merge_request/42",
                                "from_repository_id",
                                fork.id()))
                .body("results.sha", contains(sha, sha));
        Stream.of(upstream, fork).forEach(repo -> repo.awaitPin(sha, "kept"));
    }

    private ValidatableResponse moveMain(Api tool, String from, String to) {
        return tool.post(
                upstream.path("/ref-transactions"),
                Map.of("updates", List.of(Map.of("name", MAIN, "old_sha", from, "new_sha", to))));
    }

    private static ValidatableResponse retainers(Repo repo, String sha) {
        return repo.get("/commits/" + sha + "/retained-by").statusCode(200);
    }

    /** By stock Git, from every pack anywhere in the data directory, whether or not a replica still uses it. */
    private static List<String> objectsOnDisk(Node node) {
        Git git = Git.init(node.token());
        Unchecked.run(() -> {
            try (Stream<Path> files = Files.walk(node.dataDir())) {
                for (Path pack :
                        files.filter(file -> file.toString().endsWith(".pack")).toList()) {
                    git.pipe(Files.readAllBytes(pack), "unpack-objects", "-q");
                }
            }
        });
        return git.run("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
                .lines()
                .toList();
    }
}
