package dev.holdfast.feature.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;
import static org.hamcrest.Matchers.notNullValue;

import dev.holdfast.feature.adoption.Foreign;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SilentDamage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.util.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Four nodes and a factor of three, so that a replica always has somewhere to go. The last test leaves fewer. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class ReconcilerIT {
    private static Cluster cluster;
    private static Node a;

    @BeforeAll
    static void start() {
        cluster = Cluster.start(
                4, node -> node.env("HOLDFAST_REPLACE_NODE_AFTER", "8s").jvm("-Xmx128m"));
        a = cluster.node("a");
        Watch.wholeness(cluster.nodes());
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    @Order(0)
    void newRepositoriesGoToTheLeastLoadedNodes() {
        List<String> homes = Stream.generate(() -> Watch.create(a, 1))
                .limit(8)
                .map(repo -> {
                    String home = Watch.replicas(repo).get(0);
                    assertThat(repo.via(cluster.node(home)).directory()).exists();
                    return home;
                })
                .toList();

        assertThat(homes).containsExactlyInAnyOrder("a", "a", "b", "b", "c", "c", "d", "d");
        a.api().get("/nodes").body("replicas", everyItem(equalTo(2)));
    }

    @Test
    void gitStreamsThroughANodeThatHoldsNoReplicaAndAClientMayLeaveHalfway() throws IOException {
        Repo created = Watch.create(a, 2);
        Node relay = outsider(created);
        Repo repo = created.via(relay);
        byte[] noise = new byte[40 << 20];
        new Random(1).nextBytes(noise);
        Git git = Git.init(a.token());
        git.run("config", "core.compression", "0");
        String sha = git.commit("large", "noise", noise);

        git.run("push", repo.url(), "main");
        Watch.settled(repo, 2);
        leaveHalfway(repo, "upload", "0032want " + sha + "\n00000009done\n", 0);
        leaveHalfway(repo, "receive", "0063" + "0".repeat(40) + " " + "1".repeat(40) + " refs/heads/x\n0000PACK", 1000);

        Watch.until(() -> cluster.nodes()
                .forEach(node ->
                        assertThat(node.metric("holdfast_storage_transfers")).isZero()));
        relay.api().get("/nodes").body("circuit", everyItem(equalTo("closed")));
        assertThat(Git.cloneOf(repo.url(), a.token(), "--bare").run("rev-parse", "main"))
                .isEqualTo(sha);
        assertThat(repo.refs()).containsOnlyKeys("refs/heads/main");
        assertThat(repo.directory()).doesNotExist();
        a.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    void readsThroughANodeWithNoReplicaAreSpreadOverThoseThatHaveOne() {
        Repo created = Watch.create(a, 3);
        String sha = created.pushCommits("main", 1).get(0);
        Watch.settled(created, 3);
        Repo repo = created.via(outsider(created));
        List<Node> holders = Watch.except(cluster.nodes(), repo.node());
        Map<Node, Double> before = holders.stream().collect(Collectors.toMap(node -> node, ReconcilerIT::peerRequests));

        for (int i = 0; i < 60; i++) {
            repo.get("/commits/" + sha).statusCode(200);
        }

        holders.forEach(node -> assertThat(peerRequests(node)).isGreaterThan(before.get(node) + 3));
    }

    @Test
    void replicasFollowTheFactorUpAndDownUnderSteadyWrites() throws Exception {
        Repo repo = Watch.create(a, 1);
        try (Writers writers = new Writers(repo)) {
            repo.patch(Map.of("replication_factor", 4)).statusCode(200);
            Watch.settled(repo, 4);
            writers.awaitProgress();

            repo.patch(Map.of("replication_factor", 2)).statusCode(200);
            Watch.settled(repo, 2);
            Node left = outsider(repo);
            Watch.until(() -> assertThat(repo.via(left).directory()).doesNotExist());

            repo.patch(Map.of("replication_factor", 4)).statusCode(200);
            Watch.settled(repo, 4);
            writers.awaitProgress();
            writers.assertNothingLostOn(left);
        }
    }

    @Test
    void aLowerFactorLosesNothingWhenTheKeepersDirectoryIsGoneUnnoticed() {
        Repo repo = Watch.create(a, 3);
        String sha = repo.pushCommits("main", 1).get(0);
        Watch.settled(repo, 3);
        Foreign.delete(repo.via(cluster.node(Watch.replicas(repo).get(0))).directory());

        repo.patch(Map.of("replication_factor", 1)).statusCode(200);

        Watch.settled(repo, 1);
        Watch.until(() -> assertThat(cluster.nodes())
                .filteredOn(node -> Files.exists(repo.via(node).directory()))
                .hasSize(1));
        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    void aForeignDirectoryInAReplicasPlaceIsLeftAloneAndAnotherNodeIsChosen() throws IOException {
        Repo repo = Watch.create(a, 1);
        repo.pushCommits("main", 1);
        List<Node> others =
                Watch.except(cluster.nodes(), cluster.node(Watch.replicas(repo).get(0)));
        for (Node node : others) {
            Files.writeString(
                    Files.createDirectories(repo.via(node).directory()).resolve("notes.txt"), "mine");
        }
        repo.patch(Map.of("replication_factor", 2)).statusCode(200);
        Watch.until(
                () -> assertThat(Watch.replicas(repo, "it.state == 'ahead'")).isNotEmpty());
        Node barred = cluster.node(Watch.replicas(repo, "it.state == 'ahead'").get(0));

        Watch.except(others, barred)
                .forEach(node -> Foreign.delete(repo.via(node).directory()));

        Watch.settled(repo, 2);
        assertThat(Watch.replicas(repo)).doesNotContain(barred.name());
        Watch.until(() -> assertThat(cluster.stores().sql("SELECT FROM tombstones WHERE repository_id = ?", repo.id()))
                .isEmpty());
        assertThat(repo.via(barred).directory().resolve("notes.txt")).hasContent("mine");
    }

    @Test
    void aBackupFailsRatherThanLeaveOutAPinWhoseCommitAHealthyNodeCannotGive() {
        Repo repo = Watch.create(a, 4);
        repo.pushCommits("main", 1);
        Watch.settled(repo, 4);
        Repo holder = repo.via(cluster.node(Watch.replicas(repo).get(0)));
        Repo other = repo.via(cluster.node(Watch.replicas(repo).get(1)));
        String sha = strand(holder);
        repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        repo.pin("review", sha).statusCode(202);
        // Nothing may mend the stamp before the backup meets it. A job would, and so would the crawler unless the
        // replica is corrupt.
        Faults.Fault unmended = Faults.jobsPostponed(repo);
        cluster.stores()
                .sql(
                        "UPDATE replicas SET state = 'corrupt' WHERE repository_id = ? AND node = ?",
                        repo.id(),
                        holder.node().name());
        String stamp = Foreign.restamp(holder.directory(), line -> "damaged\n");

        Faults.during(unmended, () -> Api.problem(other.get("/backup"), 503, "unavailable"));

        Foreign.restamp(holder.directory(), line -> stamp);
        assertThat(new String(Backups.take(other), UTF_8)).contains(sha + " refs/keep-around/" + sha);
        a.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    @Order(1)
    void aDrainedNodeHandsOverItsReplicasAndTheCommitsOfUnwrittenPins() {
        Repo repo = Watch.create(a, 3);
        repo.pushCommits("main", 1);
        Watch.settled(repo, 3);
        Node drained = cluster.node(Watch.replicas(repo).get(0));

        String sha = strand(repo.via(drained));
        repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        repo.pin("review", sha).statusCode(202);

        a.api()
                .patch("/nodes/" + drained.name(), Map.of("draining", true))
                .statusCode(200)
                .body("draining", equalTo(true));
        try {
            Watch.until(() -> a.api().get("/nodes").body("find { it.draining }.replicas", equalTo(0)));
            Watch.until(() -> assertThat(Watch.replicas(repo)).hasSize(3).doesNotContain(drained.name()));
            Watch.until(() -> assertThat(repo.via(drained).directory()).doesNotExist());
            assertThat(Watch.replicas(Watch.create(drained, 3))).doesNotContain(drained.name());
        } finally {
            a.api().patch("/nodes/" + drained.name(), Map.of("draining", false)).statusCode(200);
        }

        repo.patch(Map.of("keep_around_mode", "retry")).statusCode(200);
        repo.awaitPin(sha, "kept");
        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    void verificationRepairsADamagedPackLostRefsAndAMissingDirectory() throws IOException {
        Repo repo = Watch.create(a, 4);
        String sha = repo.pushCommits("main", 20).get(19);
        repo.pin("review", sha).statusCode(200);
        repo.awaitJob(Watch.job(a.api().post(repo.path("/verify"))), "done");
        Path pack = packOf(repo.via(a));
        SilentDamage.rot(pack);
        Files.writeString(repo.via(cluster.node("b")).directory().resolve("reftable/tables.list"), "");
        FileUtils.delete(repo.via(cluster.node("c")).directory().toFile(), FileUtils.RECURSIVE);

        repo.awaitJob(Watch.job(a.api().post(repo.path("/verify"))), "done");

        Watch.settled(repo, 4);
        repo.get("/replicas").body("verified_at", everyItem(notNullValue()));
        assertThat(a.metric("holdfast_replica_damage_total", "state=corrupt")).isPositive();
        // Other tests damage other repositories on this node.
        assertThat(cluster.node("d").log()).doesNotContainPattern("repository " + repo.id() + " .*written anew");
        for (Node node : cluster.nodes()) {
            Git.empty(a.token()).run("verify-pack", packOf(repo.via(node)).toString());
            assertThat(OnDisk.refs(repo.via(node).directory()))
                    .isEqualTo(Map.of("refs/heads/main", sha, "refs/keep-around/" + sha, sha));
        }
    }

    @Test
    void aCorruptReplicaHandsOverTheCommitsOfUnwrittenPinsBeforeItIsReplaced() throws IOException {
        Repo repo = Watch.create(a, 4);
        repo.pushCommits("main", 20);
        Watch.settled(repo, 4);
        Path pack = packOf(repo);
        String sha = strand(repo);
        repo.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        repo.pin("review", sha).statusCode(202);
        SilentDamage.rot(pack);

        repo.awaitJob(Watch.job(a.api().post(repo.path("/verify"))), "done");

        assertThat(pack).doesNotExist();
        repo.patch(Map.of("keep_around_mode", "retry")).statusCode(200);
        repo.awaitPin(sha, "kept");
        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    void aReplicaThatIsBothDamagedAndBehindIsReplaced() throws IOException {
        Repo repo = Watch.create(a, 4);
        repo.pushCommits("main", 20);
        Watch.settled(repo, 4);
        Node victim = cluster.node("b");
        Path pack = packOf(repo.via(victim));
        victim.kill();
        pack.toFile().setWritable(true);
        Files.write(pack, new byte[0]);
        String missed = repo.pushCommits("topic", 1).get(0);

        victim.start();

        Watch.wholeness(cluster.nodes());
        Watch.settled(repo, 4);
        assertThat(pack).doesNotExist();
        assertThat(OnDisk.refs(repo.via(victim).directory())).containsEntry("refs/heads/topic", missed);
    }

    @Test
    void verificationUnderSteadyWritesFindsNothingWrong() throws Exception {
        Repo repo = Watch.create(a, 4);
        try (Writers writers = new Writers(repo)) {
            for (int i = 0; i < 3; i++) {
                repo.awaitJob(Watch.job(a.api().post(repo.path("/verify"))), "done");
            }
            writers.assertNothingLostOn(a);
        }
        cluster.nodes()
                .forEach(node -> assertThat(node.log()).doesNotContain("The refs of repository " + repo.id() + " "));
    }

    @Test
    void aWipedNodeIsFilledAgainAndVerifiesItsReplicasInTheBackground() throws IOException {
        Repo repo = Watch.create(a, 4);
        String sha = repo.pushCommits("main", 3).get(2);
        Node wiped = cluster.node("d");
        Path directory = repo.via(wiped).directory();
        wiped.kill();
        FileUtils.delete(wiped.dataDir().toFile(), FileUtils.RECURSIVE);

        wiped.env("HOLDFAST_VERIFY_EVERY", "1s").start();
        Watch.wholeness(cluster.nodes());

        Watch.until(() -> assertThat(Watch.replicas(repo, "it.verified_at")).containsExactly("d"));
        Watch.settled(repo, 4);
        assertThat(OnDisk.refs(directory)).isEqualTo(Map.of("refs/heads/main", sha));
    }

    @Test
    void badRequestsAboutNodesAreRefused() {
        Api.problem(a.api().patch("/nodes/nobody", Map.of("draining", true)), 404, "not_found");
        Api.problem(a.api().delete("/nodes/nobody"), 404, "not_found");
        Api.invalid(a.api().patch("/nodes/b", Map.of()), "draining");
        Api.problem(a.api().delete("/nodes/b"), 409, "invalid_state");
        Api.problem(a.api().get("/repositories/999999/replicas"), 404, "repository_not_found");
        Api.problem(a.api().post("/repositories/999999/verify"), 404, "repository_not_found");
        Api.invalid(a.api().get("/dataloss?cursor=x"), "cursor");
        assertThat(a.api().list("/nodes?limit=3"))
                .extracting(node -> node.get("name"))
                .containsExactly("a", "b", "c", "d");
        a.api().get("/nodes").body("draining", everyItem(equalTo(false)));
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aNodeThatStaysAwayIsReplacedAndIsForgottenOnceItHasNoLastCopy() {
        Node lost = cluster.node("c");
        Repo replaced = createOn(lost, 3);
        Repo everywhere = Watch.create(a, 4);
        Repo onlyThere = createOn(lost, 1);
        String sha = replaced.pushCommits("main", 1).get(0);
        onlyThere.pushCommits("main", 1);
        everywhere.pushCommits("main", 1);
        lost.kill();
        long housekeeping = Watch.job(everywhere.post("/housekeeping", Map.of()));

        Watch.until(() -> assertThat(Watch.replicas(replaced)).containsExactlyInAnyOrder("a", "b", "d"));
        Watch.settled(replaced, 3);
        assertThat(replaced.canFetch(sha)).isTrue();
        assertThat(Watch.replicas(everywhere, "it.assigned")).contains("c");
        assertThat(a.api().list("/dataloss"))
                .anySatisfy(row -> assertThat(row)
                        .containsEntry("repository_id", (int) onlyThere.id())
                        .containsEntry("current_replicas", 0));

        List<Integer> lastCopies = Api.problem(a.api().delete("/nodes/c"), 409, "invalid_state")
                .extract()
                .path("repository_ids");
        assertThat(lastCopies).contains((int) onlyThere.id());
        assertThat(a.metric("holdfast_storage_circuit", "node=c")).isPositive();
        lastCopies.forEach(
                id -> a.api().delete("/repositories/{}?purge=true", id).statusCode(202));
        a.api().delete("/nodes/c").statusCode(204);

        a.api().get("/nodes").body("name", contains("a", "b", "d"));
        everywhere.awaitJob(housekeeping, "done");
        assertThat(a.api().list("/jobs")).noneMatch(job -> "c".equals(job.get("node")));
        assertThat(cluster.stores().sql("SELECT FROM tombstones WHERE node = 'c'"))
                .isEmpty();
        Watch.until(
                () -> assertThat(a.metric("holdfast_storage_circuit", "node=c")).isZero());
        everywhere.pushCommits("afterwards", 1);
    }

    private static Repo createOn(Node node, int factor) {
        return Stream.generate(() -> Watch.create(a, factor))
                .limit(100)
                .filter(repo -> Watch.replicas(repo).contains(node.name()))
                .findFirst()
                .orElseThrow();
    }

    private static Node outsider(Repo repo) {
        List<String> holders = Watch.replicas(repo);
        return cluster.nodes().stream()
                .filter(node -> !holders.contains(node.name()))
                .findFirst()
                .orElseThrow();
    }

    private static double peerRequests(Node node) {
        return node.metric("http_server_requests_seconds_count", "uri=/peer");
    }

    private static Path packOf(Repo repo) throws IOException {
        try (Stream<Path> files = Files.list(repo.directory().resolve("objects/pack"))) {
            return files.filter(file -> file.toString().endsWith(".pack"))
                    .findFirst()
                    .orElseThrow();
        }
    }

    /** Pushes a commit under a name that is refused, which leaves it on the one replica that received it. */
    private static String strand(Repo repo) {
        Git git = Git.init(a.token());
        String sha = git.commit("stranded");
        assertThat(git.attempt("push", repo.url(), "HEAD:refs/heads/" + "x".repeat(300))
                        .succeeded())
                .isFalse();
        return sha;
    }

    /** Sends a request that is {@code unsent} bytes short, waits until a replica works on it, and hangs up. */
    private static void leaveHalfway(Repo repo, String service, String body, int unsent) throws IOException {
        String request = """
                POST /git/-/%d.git/git-%s-pack HTTP/1.1\r
                Host: 127.0.0.1\r
                Authorization: Bearer %s\r
                Content-Type: application/x-git-%2$s-pack-request\r
                Content-Length: %d\r
                \r
                %s""".formatted(repo.id(), service, a.token(), body.length() + unsent, body);
        try (Socket socket =
                new Socket(InetAddress.getLoopbackAddress(), repo.node().port())) {
            socket.getOutputStream().write(request.getBytes(UTF_8));
            if (unsent == 0) {
                assertThat(socket.getInputStream().readNBytes(100_000)).hasSize(100_000);
            }
            await().until(() ->
                    cluster.nodes().stream().anyMatch(node -> node.metric("holdfast_storage_transfers") > 0));
        }
        Watch.until(() -> cluster.nodes()
                .forEach(node ->
                        assertThat(node.metric("holdfast_storage_transfers")).isZero()));
    }
}
