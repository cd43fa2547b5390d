package dev.holdfast.feature.recovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.adoption.Foreign;
import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** History from outside, in a cluster: adoption, backups, a restored database and accepted loss. */
@Tag("slow")
class RecoveryIT {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private static Cluster cluster;
    private static Node a;
    private static Node b;
    private static Node c;

    @BeforeAll
    static void start() {
        cluster = Cluster.start(3, node -> node.env("HOLDFAST_STOP_DELAY", "0s"));
        a = cluster.node("a");
        b = cluster.node("b");
        c = cluster.node("c");
    }

    @BeforeEach
    void awaitTheNodesThatTheLastTestRestarted() {
        Watch.wholeness(cluster.nodes());
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void aDirectoryIsListedAndAdoptedThroughAnyNodeAndThenCopiedToTheOthers() {
        Foreign foreign = Foreign.create(b);
        String main = foreign.push("refs/heads/main");
        assertThat(Foreign.untracked(a, b)).contains(foreign.replicaPath());

        Repo repo = Foreign.adopted(a, Foreign.offer(a, b, foreign.replicaPath()));

        assertThat(repo.via(c).refs()).isEqualTo(Map.of("refs/heads/main", main));
        assertThat(Foreign.untracked(c, b)).doesNotContain(foreign.replicaPath());
        awaitCurrentEverywhere(repo);

        // The copies that a deleted repository leaves on the other nodes lie where the new replicas must go.
        a.api().delete(repo.path("")).statusCode(204);
        Foreign.forgetDeleted(repo);
        awaitCurrentEverywhere(Foreign.adopted(a, Foreign.offer(a, c, foreign.replicaPath())));
    }

    @Test
    void aBackupIsTakenAndRestoredThroughAnyNodeAndIsOnTheDisksBeforeTheAnswer() {
        Repo original = Repo.create(a, Map.of("relative_path", "one-copy.git", "replication_factor", 1));
        String tip = original.pushCommits("main", 2).get(1);

        for (Node node : cluster.nodes()) {
            byte[] file = Backups.take(original.via(node));
            Api.invalid(Backups.offer(node, Arrays.copyOf(file, file.length - 1), "&replication_factor=1"), "body");
            assertThat(Foreign.adopted(node, Backups.offer(node, file, "&replication_factor=1"))
                            .refs())
                    .containsEntry("refs/heads/main", tip);
        }
        Repo restored = Backups.restore(b, Backups.take(original));

        assertThat(cluster.nodes())
                .allSatisfy(node -> assertThat(restored.via(node).directory().resolve("objects/pack"))
                        .isNotEmptyDirectory());
        assertThat(restored.via(c).refs()).containsEntry("refs/heads/main", tip);
        awaitCurrentEverywhere(restored);
    }

    @Test
    void aStaleSurvivorBecomesTheTruthAndTheOthersFollowWhenTheyReturn() {
        Repo repo = Repo.create(a);
        List<String> old = repo.pushCommits("main", 2);
        repo.pin("early", old.get(0)).statusCode(200);
        awaitCurrentEverywhere(repo);
        c.stop();
        String late = repo.pushCommits("late", 1).get(0);
        repo.pin("late", late, old.get(1)).statusCode(200);
        a.stop();
        b.stop();
        Repo survivor = repo.via(c.start());
        survivor.get("/commits/" + old.get(0)).statusCode(503);
        Api.problem(Backups.offer(c, new byte[0], ""), 503, "unavailable");

        for (boolean dryRun : List.of(true, false)) {
            survivor.get("/pins/" + late).body("state", equalTo("kept"));
            accept(survivor, "c", dryRun)
                    .statusCode(200)
                    .body("refs.name", contains("refs/heads/late"))
                    .body("refs.old_sha", contains(late))
                    .body("lost_pins.sha", contains(late))
                    .body("lost_pins[0].owners.owner", contains("late"));
        }

        survivor.get("/pins/" + late).body("state", equalTo("missing"));
        survivor.get("/pins/" + old.get(1)).body("state", equalTo("kept")).body("owners.owner", contains("late"));
        String after = survivor.pushCommits("after", 1).get(0);
        Stream.of(a.launch(), b.launch()).forEach(Node::awaitStarted);
        awaitCurrentEverywhere(repo);
        for (Node node : cluster.nodes()) {
            assertThat(repo.via(node).refs())
                    .isEqualTo(Map.of("refs/heads/main", old.get(1), "refs/heads/after", after));
        }
        assertThat(repo.canFetch(late))
                .as("it has its grace where it still exists")
                .isTrue();
    }

    @Test
    void afterADatabaseRestoreNothingNewerIsServedOrDestroyedUntilItIsAccepted() throws SQLException {
        Repo written = Repo.create(a);
        Repo untouched = Repo.create(a);
        String main = written.pushCommits("main", 1).get(0);
        written.pin("early", main).statusCode(200);
        untouched.pushCommits("main", 1);
        Stream.of(written, untouched).forEach(RecoveryIT::awaitCurrentEverywhere);
        String live = cluster.stores().databaseName();
        administer(
                "ALTER DATABASE " + live + " ALLOW_CONNECTIONS false",
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = '" + live + "'",
                "CREATE DATABASE " + live + "_backup TEMPLATE " + live,
                "ALTER DATABASE " + live + " ALLOW_CONNECTIONS true");
        // The copy may take long enough for every heartbeat to lapse.
        Watch.wholeness(cluster.nodes());
        await().atMost(PATIENCE)
                .untilAsserted(() -> cluster.nodes()
                        .forEach(node ->
                                written.via(node).get("/commits/" + main).statusCode(200)));
        String late = written.pushCommits("late", 1).get(0);
        written.pin("late", late).statusCode(200);
        List<Repo> forgotten = List.of(Repo.create(a), Repo.create(b));
        forgotten.forEach(repo -> repo.pushCommits("main", 1));
        List<String> paths = forgotten.stream()
                .map(repo -> repo.get("").extract().<String>path("replica_path"))
                .toList();
        Stream.concat(forgotten.stream(), Stream.of(written)).forEach(RecoveryIT::awaitCurrentEverywhere);
        List<Path> directories = Stream.concat(forgotten.stream(), Stream.of(written))
                .map(repo -> repo.via(a).directory())
                .toList();

        cluster.nodes().forEach(Node::kill);
        List<Map<Path, Integer>> before =
                directories.stream().map(Foreign::contents).toList();
        administer("DROP DATABASE " + live + " WITH (FORCE)", "ALTER DATABASE " + live + "_backup RENAME TO " + live);
        cluster.nodes().forEach(Node::launch);
        cluster.nodes().forEach(Node::awaitStarted);

        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(cluster.nodes())
                        .allSatisfy(
                                node -> assertThat(node.log()).contains("repository " + written.id() + " is ahead")));
        Watch.wholeness(cluster.nodes());
        for (Repo fresh : List.of(Repo.create(a), Repo.create(b))) {
            assertThat(fresh.refs()).isEmpty();
            assertThat(fresh.id()).isGreaterThan(forgotten.get(1).id());
        }
        forgotten.forEach(repo -> repo.get("").statusCode(404));
        assertThat(Foreign.untracked(b, a)).containsAll(paths);
        assertThat(untouched.refs()).containsKey("refs/heads/main");
        assertThat(a.api().list("/dataloss"))
                .anyMatch(entry -> entry.get("repository_id").equals((int) written.id()));
        written.get("/commits/" + main).statusCode(503);
        int housekeeping = written.post("/housekeeping", Map.of("grace_seconds", 0))
                .extract()
                .path("id");
        await().atMost(PATIENCE)
                .untilAsserted(() -> a.api().get("/jobs/" + housekeeping).body("reason", equalTo("unavailable")));
        accept(written, "b", true)
                .statusCode(200)
                .body("refs.new_sha", contains(late))
                .body("found_pins", contains(late))
                .body("lost_pins", empty());
        assertThat(directories.stream().map(Foreign::contents).toList()).isEqualTo(before);

        accept(written, "b", false).statusCode(200);

        awaitCurrentEverywhere(written);
        assertThat(written.refs()).isEqualTo(Map.of("refs/heads/main", main, "refs/heads/late", late));
        written.get("/pins/" + main).body("owners.owner", contains("early"));
        written.get("/pins/" + late).body("state", equalTo("kept")).body("owners.owner", contains("imported"));
        written.pushCommits("after", 1);
        assertThat(Foreign.adopted(a, Foreign.offer(a, a, paths.get(0))).refs()).containsKey("refs/heads/main");
    }

    @Test
    void aReplacedNodeKeepsTheLastCopyToBeAcceptedButOneThatLostItsRefsIsRefused() throws IOException {
        Repo replaced = Repo.create(a);
        Repo damaged = Repo.create(a);
        String main = replaced.pushCommits("main", 1).get(0);
        damaged.pushCommits("main", 1);
        Stream.of(replaced, damaged).forEach(RecoveryIT::awaitCurrentEverywhere);
        Path survivor = replaced.via(c).directory();
        Path tables = damaged.via(c).directory().resolve("reftable");
        c.stop();
        Stream.of(replaced, damaged).forEach(repo -> repo.pushCommits("late", 1));
        replaced.patch(Map.of("replication_factor", 2)).statusCode(200);
        Watch.settled(replaced, 2);
        for (Node node : List.of(a, b)) {
            Stream.of(replaced, damaged)
                    .forEach(repo -> Foreign.delete(repo.via(node).directory()));
        }
        for (String table : Files.readAllLines(tables.resolve("tables.list"))) {
            Files.writeString(tables.resolve(table), "garbage".repeat(100));
        }

        c.start();

        Watch.wholeness(cluster.nodes());
        Watch.until(() -> a.api()
                .get("/jobs?kind=removal&repository_id=" + replaced.id())
                .body("reason", contains("unavailable")));
        assertThat(survivor).exists();
        accept(replaced, "c", false).statusCode(200).body("refs.name", contains("refs/heads/late"));
        assertThat(replaced.via(c).refs()).isEqualTo(Map.of("refs/heads/main", main));

        Watch.until(() -> Api.problem(accept(damaged, "c", true), 409, "invalid_state")
                .body("detail", containsString("has not all its refs")));
        String path = damaged.get("").extract().path("replica_path");
        a.api().delete(damaged.path("")).statusCode(204);
        Foreign.forgetDeleted(damaged);
        Api.invalid(Foreign.offer(a, c, path), "replica_path").body("detail", containsString("has not all its refs"));
    }

    @Test
    void aDeletedRepositorysOtherCopiesStayWhenTheAdoptedOnesRefsAreInDoubt() {
        Repo deleted = Repo.create(a);
        deleted.pushCommits("main", 1);
        awaitCurrentEverywhere(deleted);
        String path = deleted.get("").extract().path("replica_path");
        Path directory = deleted.via(c).directory();
        a.api().delete(deleted.path("")).statusCode(204);
        Foreign.forgetDeleted(deleted);
        Foreign.restamp(directory, line -> line.replaceFirst("(un)?synced", "unchecked"));

        Foreign.adopted(a, Foreign.offer(a, c, path));

        assertThat(cluster.stores()
                        .sql("SELECT node FROM tombstones WHERE repository_id = ? AND remove_at > now()", deleted.id()))
                .extracting(row -> row.get("node"))
                .contains("a", "b");
    }

    @Test
    void onlyANodeWithAWholeCopyCanBeAccepted() {
        Repo repo = Repo.create(a, Map.of("relative_path", "two-copies.git", "replication_factor", 2));
        repo.pushCommits("main", 1);
        Node without = cluster.nodes().stream()
                .filter(node -> Files.notExists(repo.via(node).directory()))
                .findFirst()
                .orElseThrow();

        Api.problem(accept(repo, without.name(), false), 409, "invalid_state");
        Api.invalid(accept(repo, "nobody", false), "node");
        Api.problem(accept(new Repo(a, 999_999), "a", false), 404, "repository_not_found");
        repo.get("").body("generation", equalTo(1));
    }

    private static ValidatableResponse accept(Repo repo, String node, boolean dryRun) {
        return repo.post("/accept-dataloss", Map.of("node", node, "dry_run", dryRun));
    }

    /** In the catalog, and by the stamp on each disk. */
    private static void awaitCurrentEverywhere(Repo repo) {
        await().atMost(PATIENCE).ignoreExceptions().untilAsserted(() -> {
            repo.get("/replicas").body("current", contains(true, true, true));
            String generation = repo.get("").extract().path("generation").toString();
            for (Node node : cluster.nodes()) {
                assertThat(Files.readString(repo.via(node).directory().resolve("holdfast-replica"))
                                .split(" ", -1)[3])
                        .isEqualTo(generation);
            }
        });
    }

    private static void administer(String... commands) throws SQLException {
        String url =
                cluster.stores().databaseUrl().replace("/" + cluster.stores().databaseName(), "/holdfast");
        try (Connection connection = Stores.connect(url);
                Statement statement = connection.createStatement()) {
            for (String command : commands) {
                statement.execute(command);
            }
        }
    }
}
