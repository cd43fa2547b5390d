package dev.holdfast.feature.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsInAnyOrder;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;
import static org.hamcrest.Matchers.notNullValue;

import dev.holdfast.feature.adoption.Foreign;
import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.feature.git.SlowDownload;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SilentDamage;
import dev.holdfast.harness.Unchecked;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** No copy goes while it is needed: by a damaged keeper, by a transfer, or by a pin that waits for a deleted fork. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class GivingUpCopiesIT {
    private static Cluster cluster;
    private static Node a;
    private static Node b;
    private static Node c;

    @BeforeAll
    static void start() {
        cluster = Cluster.start(
                3,
                node -> node.env("HOLDFAST_REMOVE_AFTER", "0")
                        .env("HOLDFAST_STOP_DELAY", "0s")
                        .jvm("-Xmx192m"));
        a = cluster.node("a");
        b = cluster.node("b");
        c = cluster.node("c");
        Watch.wholeness(cluster.nodes());
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    @Order(0)
    void aDrainedNodeFinishesItsCloneItsBackupAndItsPush() {
        Repo repo = only(c);
        Git git = Git.init(a.token());
        git.run("config", "core.compression", "0");
        String large = git.commit("large", "noise", GitExchange.noise(12 << 20));
        git.run("push", repo.url(), "main");
        String pushed = git.commit("during the drain", "more", GitExchange.noise(200_000));
        byte[] pack = GitExchange.pack(git, pushed + "\n^" + large, "--revs");
        Path directory = repo.directory();

        try (SlowDownload clone = SlowDownload.clone(repo, large);
                SlowDownload backup = SlowDownload.backup(repo.via(a));
                GitExchange push = GitExchange.push(repo, "refs/heads/next", pushed)) {
            push.send(Arrays.copyOf(pack, pack.length / 2));
            await().until(() -> c.metric("holdfast_storage_transfers") >= 3);
            double runs = removalRuns(c);
            drain(c, true);
            Watch.until(() -> assertThat(removalRuns(c)).isGreaterThan(runs));
            assertThat(Watch.replicas(repo)).doesNotContain("c");
            assertThat(replicasOf(c)).isEqualTo(1);

            clone.finishClone(large);
            assertThat(Backups.restore(a, backup.finish()).refs()).containsEntry("refs/heads/main", large);
            assertThat(replicasOf(c)).isEqualTo(1);
            assertThat(push.send(Arrays.copyOfRange(pack, pack.length / 2, pack.length))
                            .answer())
                    .contains("ok refs/heads/next");

            Watch.until(() -> assertThat(replicasOf(c)).isZero());
        } finally {
            drain(c, false);
        }
        assertThat(directory).doesNotExist();
        assertThat(repo.canFetch(pushed)).isTrue();
        assertThat(a.api().list("/jobs?state=dead")).isEmpty();
    }

    @Test
    void aPushOutlastsALowerFactorThatGivesUpItsReplica() {
        Repo repo = Watch.create(a, 3);
        repo.pushCommits("main", 1);
        Watch.settled(repo, 3);
        Repo holder = repo.via(cluster.node(Watch.replicas(repo).get(2)));
        Git git = Git.init(a.token());
        String sha = git.commit("late");
        byte[] pack = GitExchange.pack(git, sha, "--revs");

        try (GitExchange push = GitExchange.push(holder, "refs/heads/late", sha)) {
            push.send(Arrays.copyOf(pack, 12));
            await().until(() -> holder.node().metric("holdfast_storage_transfers") > 0);
            double runs = removalRuns(holder.node());
            repo.patch(Map.of("replication_factor", 1)).statusCode(200);
            Watch.settled(repo, 1);
            Watch.until(() -> assertThat(removalRuns(holder.node())).isGreaterThan(runs));

            assertThat(push.send(Arrays.copyOfRange(pack, 12, pack.length)).answer())
                    .contains("ok refs/heads/late");
        }
        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    void aLowerFactorKeepsAGoodCopyWhenThePrimaryIsDamagedUnnoticed() {
        Repo repo = Watch.create(a, 3);
        String sha = repo.pushCommits("main", 20).get(19);
        Watch.settled(repo, 3);
        repo.awaitJob(Watch.job(a.api().post(repo.path("/verify"))), "done");
        flipABit(repo.via(cluster.node(Watch.replicas(repo).get(0))));

        repo.patch(Map.of("replication_factor", 1)).statusCode(200);

        Watch.settled(repo, 1);
        Watch.until(() -> assertThat(copies(repo)).hasSize(1));
        assertWhole(repo, sha);
    }

    @Test
    void oneVerificationOfTheKeeperServesEverySurplusReplicaAndItsRemoval() {
        Repo repo = Watch.create(a, 3);
        repo.pushCommits("main", 1);
        Watch.settled(repo, 3);

        repo.patch(Map.of("replication_factor", 1)).statusCode(200);

        Watch.until(() -> assertThat(Watch.replicas(repo, "it.voting")).hasSize(1));
        String verifiedAt = repo.get("/replicas").extract().path("find { it.voting }.verified_at");
        assertThat(verifiedAt).isNotNull();
        Watch.until(() -> assertThat(copies(repo)).hasSize(1));
        repo.get("/replicas").body("verified_at", contains(verifiedAt));
    }

    @Test
    void aNodeThatReturnsKeepsItsOldCopyIfTheOtherHasBeenDamagedSince() {
        Repo repo = createOn(2, List.of("a", "c"));
        repo.pushCommits("main", 20);
        Watch.settled(repo, 2);
        Path old = repo.via(c).directory();
        c.stop();
        repo.patch(Map.of("replication_factor", 1)).statusCode(200);
        Watch.settled(repo, 1);
        flipABit(repo);

        c.start();
        Watch.wholeness(cluster.nodes());

        Watch.until(() -> assertThat(a.api().list("/jobs?kind=removal&repository_id=" + repo.id()))
                .anySatisfy(job -> assertThat((String) job.get("last_error")).contains("keeps its old copy")));
        assertIntact(old);
        a.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    void aDeletedRepositorysCopiesMakeWayOnlyForAnAdoptedOneThatIsVerified() {
        Repo deleted = Watch.create(a, 3);
        String sha = deleted.pushCommits("main", 3).get(2);
        Watch.settled(deleted, 3);
        cluster.nodes().forEach(node -> deleted.via(node).refs());
        String path = deleteAndKeepFiles(deleted);

        Repo adopted = Foreign.adopted(a, Foreign.offer(a, c, path));

        Watch.settled(adopted, 3);
        assertThat(Watch.replicas(adopted, "it.verified_at")).contains("c");
        assertWhole(adopted, sha);
    }

    @Test
    void aPausedPinOutlivesItsForkAndNothingElseOfTheForkDoes() {
        Repo fork = only(b);
        Repo target = paused(only(a));
        String sha = fork.pushCommits("main", 3).get(2);
        Git git = Git.init(a.token());
        String other = git.commit("not pinned");
        git.run("push", fork.url(), "HEAD:refs/heads/other");
        Path directory = fork.directory();
        pinFrom(fork, target, sha).statusCode(202);

        a.api().delete(fork.path("")).statusCode(204);

        Watch.until(() -> assertThat(directory).doesNotExist());
        pinFrom(fork, target, other).statusCode(404);
        target.prune(0);
        assertKeptOnResume(target, sha);
        assertThat(target.canFetch(other)).isFalse();
    }

    @Test
    void aPinOutlivesAForkWhoseStampIsDamaged() throws IOException {
        Repo fork = only(b);
        Repo target = paused(only(a));
        String sha = fork.pushCommits("main", 3).get(2);
        Path stamp = fork.directory().resolve("holdfast-replica");
        pinFrom(fork, target, sha).statusCode(202);
        deleteAndKeepFiles(fork);

        Files.writeString(stamp, "damaged");
        cluster.stores().sql("UPDATE tombstones SET remove_at = now() WHERE repository_id = ?", fork.id());
        cluster.stores().sql("UPDATE jobs SET run_at = now() WHERE repository_id = ? AND state = 'pending'", fork.id());

        Watch.until(() -> assertThat(cluster.stores().sql("SELECT FROM tombstones WHERE repository_id = ?", fork.id()))
                .isEmpty());
        assertKeptOnResume(target, sha);
    }

    @Test
    void aWriteAndABackupCopyFromADeletedForkThatHasYetToHandOver() {
        Repo fork = only(b);
        Repo written = paused(only(a));
        Repo backedUp = paused(only(c));
        String sha = fork.pushCommits("main", 3).get(2);
        pinFrom(fork, written, sha).statusCode(202);
        pinFrom(fork, backedUp, sha).statusCode(202);

        deleteAndKeepFiles(fork);

        assertKeptOnResume(written, sha);
        assertThat(Backups.restore(a, Backups.take(backedUp)).canFetch(sha)).isTrue();
    }

    @Test
    void aDeletedForkHandsOverBeforeItIsAdoptedAgain() {
        Repo fork = only(b);
        Repo target = paused(only(a));
        String sha = fork.pushCommits("main", 3).get(2);
        pinFrom(fork, target, sha).statusCode(202);
        String path = deleteAndKeepFiles(fork);

        Repo adopted = Foreign.adopted(a, Foreign.offer(a, b, path));
        a.api().delete(adopted.path("")).statusCode(204);

        Watch.until(() ->
                assertThat(b.dataDir().resolve("repositories").resolve(path)).doesNotExist());
        assertKeptOnResume(target, sha);
    }

    @Test
    void aPinWaitsForTheNodeOfAForkThatWasDeletedWhileItWasDown() {
        Repo fork = only(c);
        Repo target = paused(only(a));
        String sha = fork.pushCommits("main", 3).get(2);
        long job =
                pinFrom(fork, target, sha).statusCode(202).extract().jsonPath().getLong("results[0].job_id");
        c.kill();
        try {
            a.api().delete(fork.path("")).statusCode(204);
            target.patch(Map.of("keep_around_mode", "once")).statusCode(200);
            target.awaitPin(sha, "dead");
        } finally {
            c.start();
            Watch.wholeness(cluster.nodes());
        }

        Watch.until(() -> assertThat(cluster.stores().sql("SELECT FROM tombstones WHERE repository_id = ?", fork.id()))
                .isEmpty());
        a.api().post("/jobs/" + job + "/retry");
        target.awaitPin(sha, "kept");
        assertThat(target.canFetch(sha)).isTrue();
    }

    @Test
    void aPinRequestThatADeleteOvertakesIsRefusedAndStoresNothing() throws SQLException {
        Repo fork = only(b);
        Repo target = paused(only(a));
        String sha = fork.pushCommits("main", 1).get(0);
        CompletableFuture<ValidatableResponse> answer;
        try (Connection lock = cluster.stores().connect();
                Statement statement = lock.createStatement()) {
            lock.setAutoCommit(false);
            statement.execute("SELECT FROM repositories WHERE id = " + target.id() + " FOR UPDATE");
            answer = CompletableFuture.supplyAsync(() -> pinFrom(fork, target, sha));
            await().until(() -> cluster.stores().lockWaits("%") > 0);
            a.api().delete(fork.path("")).statusCode(204);
        }

        answer.join().statusCode(404).body("code", equalTo("repository_not_found"));
        assertThat(a.api().list(target.path("/pins"))).isEmpty();
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void forgettingANodeHasTheRemainingReplicasVerified() {
        Repo repo = Watch.create(a, 3);
        String sha = repo.pushCommits("main", 20).get(19);
        Watch.settled(repo, 3);
        flipABit(repo);
        only(c);
        c.stop();
        Watch.health(a, c, false);
        List<Integer> lastCopies =
                a.api().delete("/nodes/c").statusCode(409).extract().path("repository_ids");
        lastCopies.forEach(
                id -> a.api().delete("/repositories/{}?purge=true", id).statusCode(202));

        a.api().delete("/nodes/c").statusCode(204);

        Watch.until(() -> repo.get("/replicas")
                .body("node", containsInAnyOrder("a", "b"))
                .body("verified_at", everyItem(notNullValue())));
        assertWhole(repo, sha);
    }

    private static Repo only(Node node) {
        return createOn(1, List.of(node.name())).via(node);
    }

    private static Repo createOn(int factor, List<String> nodes) {
        return Stream.generate(() -> Watch.create(a, factor))
                .limit(100)
                .filter(repo -> Watch.replicas(repo).containsAll(nodes))
                .findFirst()
                .orElseThrow();
    }

    private static Repo paused(Repo repo) {
        repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        return repo;
    }

    private static ValidatableResponse pinFrom(Repo fork, Repo target, String sha) {
        return a.api()
                .post(
                        "/keep-around",
                        Map.of(
                                "repositories",
                                List.of(Map.of("id", target.id())),
                                "shas",
                                List.of(sha),
                                "from_repository_id",
                                fork.id()));
    }

    private static void assertKeptOnResume(Repo target, String sha) {
        target.patch(Map.of("keep_around_mode", "retry")).statusCode(200);
        target.awaitPin(sha, "kept");
        assertThat(target.canFetch(sha)).isTrue();
    }

    /** Stands in for nodes that have not yet come to the repository's removal jobs. Gives its replica path. */
    private static String deleteAndKeepFiles(Repo repo) {
        String path = repo.get("").extract().path("replica_path");
        cluster.stores().sql("""
                INSERT INTO jobs (kind, repository_id, node, arguments, state, run_at)
                SELECT 'removal', repository_id, node, '{}', 'running', now() + interval '1 hour' FROM replicas WHERE repository_id = ?""", repo.id());
        a.api().delete(repo.path("")).statusCode(204);
        cluster.stores()
                .sql("UPDATE tombstones SET remove_at = now() + interval '1 hour' WHERE repository_id = ?", repo.id());
        cluster.stores()
                .sql(
                        "UPDATE jobs SET state = 'pending', again_at = NULL WHERE repository_id = ? AND state = 'running'",
                        repo.id());
        return path;
    }

    private static void drain(Node node, boolean draining) {
        a.api().patch("/nodes/" + node.name(), Map.of("draining", draining)).statusCode(200);
    }

    private static int replicasOf(Node node) {
        return a.api().get("/nodes").extract().path("find { it.name == '%s' }.replicas".formatted(node.name()));
    }

    private static double removalRuns(Node node) {
        return node.metric("holdfast_job_runs_total", "kind=removal");
    }

    private static List<Node> copies(Repo repo) {
        return cluster.nodes().stream()
                .filter(node -> Files.exists(repo.via(node).directory()))
                .toList();
    }

    /** A node may serve from memory what is damaged on its disk, so the files are checked too. */
    private static void assertWhole(Repo repo, String sha) {
        assertThat(repo.canFetch(sha)).isTrue();
        for (String node : Watch.replicas(repo)) {
            assertIntact(repo.via(cluster.node(node)).directory());
        }
    }

    private static void assertIntact(Path directory) {
        Git.empty("").run("verify-pack", pack(directory).toString());
    }

    private static void flipABit(Repo repo) {
        SilentDamage.rot(pack(repo.directory()));
    }

    private static Path pack(Path directory) {
        return Unchecked.get(() -> {
            try (Stream<Path> files = Files.list(directory.resolve("objects/pack"))) {
                return files.filter(file -> file.toString().endsWith(".pack"))
                        .findFirst()
                        .orElseThrow();
            }
        });
    }
}
