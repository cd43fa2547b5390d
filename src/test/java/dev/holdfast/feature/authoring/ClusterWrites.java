package dev.holdfast.feature.authoring;

import static dev.holdfast.feature.authoring.Author.ADA;
import static dev.holdfast.feature.authoring.Author.atOnce;
import static dev.holdfast.feature.authoring.Author.delete;
import static dev.holdfast.feature.authoring.Author.put;
import static dev.holdfast.feature.authoring.Author.putBlob;
import static dev.holdfast.feature.authoring.Author.refused;
import static dev.holdfast.feature.authoring.Author.request;
import static dev.holdfast.feature.authoring.Author.sha;
import static dev.holdfast.feature.authoring.Author.with;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.hasSize;

import dev.holdfast.feature.cluster.OnThreeNodes;
import dev.holdfast.feature.pushcheck.CheckServer;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Commits, merges and their policy through the three nodes of a cluster. The last test kills a node. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
public abstract class ClusterWrites extends OnThreeNodes {

    private final Repo repo = Repo.create(cluster.node(0));

    @Test
    void commitsThroughAllNodesAtOnceAllLandWithTheirPins() {
        List<String> shas = atOnce(repo, 9, (unused, number) -> {
            try (Author author = new Author(repo.via(cluster.node(number % 3)))) {
                refused(author.send(request(delete("absent"))), 400, "actions[0].path");
                return sha(author.send(with(request(put("file" + number, "x")), "pin", Map.of("owner", "run"))));
            }
        });

        repo.get("/commits/main/files").body("$", hasSize(9));
        assertThat(repo.get("/commits").extract().<List<String>>path("sha")).containsExactlyInAnyOrderElementsOf(shas);
        assertThat(repo.get("/pins").extract().<List<String>>path("findAll { it.state == 'kept' }.sha"))
                .containsExactlyInAnyOrderElementsOf(shas);
    }

    @Test
    void thePrimaryClaimsMemoryForACommitThatAnotherNodeHasSentOn() throws SQLException {
        int size = 3 << 20;
        Repo single = onOneNode();
        Node primary = cluster.node(primaryOf(single));
        Node other = cluster.nodes().stream()
                .filter(node -> node != primary)
                .findFirst()
                .orElseThrow();
        DoubleSupplier claimed = () -> primary.metric("holdfast_memory_claimed_bytes");
        CompletableFuture<?> commit;
        try (Connection connection = cluster.stores().connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute("SELECT FROM repositories WHERE id = " + single.id() + " FOR NO KEY UPDATE");
            commit = CompletableFuture.runAsync(() -> single.via(other)
                    .post("/commits", request(put("large", "x".repeat(size))))
                    .statusCode(201));

            await().until(() -> cluster.stores()
                                    .sql("SELECT FROM pg_locks WHERE NOT granted")
                                    .size()
                            > 0
                    && claimed.getAsDouble() >= 3.0 * size);
        }

        commit.join();
        await().until(() -> claimed.getAsDouble() < 3.0 * size);
    }

    @Test
    void aLongListOfConflictsAndAMergeFromAForkOnAnotherNodeComeThroughEveryNode() {
        Repo upstream = onOneNode();
        Repo fork = Stream.generate(this::onOneNode)
                .filter(other -> !primaryOf(other).equals(primaryOf(upstream)))
                .findFirst()
                .orElseThrow();
        try (Author maintainer = new Author(upstream);
                Author contributor = new Author(fork)) {
            assertThat(maintainer.commit(put("base", "base"))).isEqualTo(contributor.commit(put("base", "base")));
            sha(contributor.send(with(with(request(put("new", "new")), "branch", "clean"), "start", "main")));
            maintainer.commit(manyFiles("ours"));
            contributor.commit(manyFiles("theirs"));
        }
        Map<String, ?> merge =
                Map.of("target", "main", "source", "main", "source_repository_id", fork.id(), "author", ADA);

        for (boolean dryRun : List.of(true, false)) {
            for (Node node : cluster.nodes()) {
                problem(upstream.via(node).post("/merges", with(merge, "dry_run", dryRun)), 409, "merge_conflict")
                        .body("conflicts", hasSize(400));
                upstream.via(node)
                        .post("/merges", with(with(merge, "dry_run", dryRun), "source", "clean"))
                        .statusCode(200);
            }
        }
        upstream.get("/commits/main/files/new").statusCode(200);
        upstream.get("/commits?first_parent=true").body("$", hasSize(3));
    }

    @Test
    void aRuleBindsEveryKindOfWriteThroughEveryNodeAtOnce() {
        List<String> shas = repo.pushCommits("main", 2);
        String before = repo.get("/ref-changes").extract().path("[0].at");
        Map<String, ?> topic = with(with(request(put("a", "a")), "branch", "topic"), "start", "main");
        repo.post("/commits", topic).statusCode(201);
        putRules(repo, Map.of("pattern", "refs/*", "deny", List.of("create", "update", "delete")));

        for (Node node : cluster.nodes()) {
            Repo through = repo.via(node);
            Stream.of(
                            through.post("/commits", request(put("b", "b"))),
                            through.post("/merges", Map.of("target", "main", "source", "topic", "author", ADA)),
                            through.post("/tags", Map.of("name", "v1", "rev", "main")),
                            through.post("/rewind", Map.of("to", before)))
                    .forEach(answer -> problem(answer, 403, "ref_denied"));
        }
        assertThat(repo.refs())
                .containsOnlyKeys("refs/heads/main", "refs/heads/topic")
                .containsEntry("refs/heads/main", shas.get(1));
    }

    @Test
    void everyReplicaKeepsAFileForTheGracePeriodFromItsLastUpload() {
        try (Author author = new Author(repo)) {
            String once = sha(author.postBytes("/blobs", "", "once".getBytes(UTF_8)));
            String twice = sha(author.postBytes("/blobs", "", "twice".getBytes(UTF_8)));
            await().untilAsserted(() -> cluster.nodes()
                    .forEach(node -> repo.via(node).get("/blobs/" + twice).statusCode(200)));
            letPass(1);
            repo.prune(1);
            letPass(6);

            sha(author.postBytes("/blobs", "", "twice".getBytes(UTF_8)));
            repo.prune(6);

            for (Node node : cluster.nodes()) {
                repo.via(node).get("/blobs/" + once).statusCode(404);
                repo.via(node).get("/blobs/" + twice).statusCode(200);
            }
        }
    }

    @Test
    void aRefStaysHiddenThroughANodeWithoutAReplica() {
        Repo single = onOneNode();
        single.pushCommits("main", 1);
        single.pushCommits("hidden", 1);
        putRules(single, Map.of("pattern", "refs/heads/hidden", "hidden", true));

        for (Node node : cluster.nodes()) {
            assertThat(Git.empty(node.token()).run("ls-remote", single.via(node).url()))
                    .contains("refs/heads/main")
                    .doesNotContain("hidden");
        }
    }

    @Test
    void thePushCheckReadsTheNewCommitsThroughEveryNode() {
        Api admin = cluster.node(0).api();
        try (CheckServer check = new CheckServer()) {
            check.behave((question, exchange) -> {
                String commit =
                        "/commits/" + question.json().at("/changes/0/new_sha").asText();
                boolean everywhere = cluster.nodes().stream()
                        .allMatch(node -> repo.via(node).get(commit).extract().statusCode() == 200);
                CheckServer.reply(exchange, 200, "{\"allow\": " + everywhere + "}");
            });
            admin.patch("/settings", Map.of("push_check_url", check.url())).statusCode(200);
            Git git = Git.init(admin.token());
            for (Node node : cluster.nodes()) {
                git.commits(node.name(), 100);
                git.run(
                        "push",
                        "--quiet",
                        "-o",
                        "via=" + node.name(),
                        repo.via(node).url(),
                        node.name());
                repo.via(node)
                        .post("/commits", with(request(put("a", "a")), "branch", node.name()))
                        .statusCode(201);
            }
            assertThat(check.questions())
                    .map(question -> question.json().at("/push_options/0").asText())
                    .containsExactly("via=a", "", "via=b", "", "via=c", "");
        } finally {
            admin.patch("/settings", Map.of("push_check_url", "")).statusCode(200);
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void commitsThatAreSentAgainWhileThePrimaryDiesLandOnceAndAnUploadSurvives() {
        Node primary = cluster.node(primaryOf(repo));
        Repo survivor = repo.via(cluster.nodes().stream()
                .filter(node -> node != primary)
                .findFirst()
                .orElseThrow());
        String blob;
        try (Author author = new Author(repo.via(primary))) {
            blob = sha(author.postBytes("/blobs", "", "uploaded".getBytes(UTF_8)));
        }
        AtomicInteger sent = new AtomicInteger();

        List<List<String>> answers = atOnce(
                survivor,
                8,
                (author, client) -> IntStream.range(0, 8)
                        .mapToObj(number -> {
                            if (sent.incrementAndGet() == 24) {
                                primary.kill();
                            }
                            String key = repo.id() + "-" + client + "-" + number;
                            return untilAnswered(author, key, with(request(putBlob(key, blob)), "message", key));
                        })
                        .toList());

        assertThat(survivor.get("/commits").extract().<List<String>>path("sha"))
                .containsExactlyInAnyOrderElementsOf(
                        answers.stream().flatMap(List::stream).toList())
                .hasSize(64);
    }

    private static String untilAnswered(Author author, String key, Object commit) {
        String first = sha(await().atMost(Duration.ofMinutes(1))
                .pollInSameThread()
                .until(() -> author.postOnce("/commits", key, commit), answer -> answer.status() < 500));
        assertThat(sha(author.postOnce("/commits", key, commit))).isEqualTo(first);
        return first;
    }

    private static void letPass(int seconds) {
        Instant over = Instant.now().plusSeconds(seconds);
        await().until(() -> Instant.now().isAfter(over));
    }

    private Repo onOneNode() {
        return Repo.create(
                cluster.node(0), Map.of("relative_path", UUID.randomUUID() + ".git", "replication_factor", 1));
    }

    private static String primaryOf(Repo repo) {
        return repo.get("/replicas").extract().path("find { it.primary }.node");
    }

    private static void putRules(Repo repo, Map<String, ?> rule) {
        repo.node()
                .api()
                .request()
                .body(List.of(rule))
                .put(repo.path("/rules"))
                .then()
                .statusCode(200);
    }

    private static Object[] manyFiles(String content) {
        return IntStream.range(0, 400)
                .mapToObj(i -> put("a-file-with-quite-a-long-name-" + i, content))
                .toArray();
    }
}
