package dev.holdfast.feature.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;
import static org.hamcrest.Matchers.hasSize;

import dev.holdfast.disk.pack.PackFormat;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.util.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Three nodes with default settings, of which some die, freeze or are cut off. Peers reach each through a proxy. */
@Tag("slow")
class NodeFailuresIT {
    private static final Map<String, Proxy> proxies = new HashMap<>();
    private static Cluster cluster;

    private Repo repo;
    private Node primary;
    private Node second;
    private Node third;

    @BeforeAll
    static void start() {
        cluster = Cluster.start(3, node -> {
            proxies.put(node.name(), Proxy.to(node.directUrl()));
            node.env("HOLDFAST_NODE_URL", proxies.get(node.name()).url()).env("HOLDFAST_REMOVE_AFTER", "0s");
        });
    }

    @AfterAll
    static void stop() {
        cluster.close();
        proxies.values().forEach(Proxy::close);
    }

    @BeforeEach
    void createARepositoryOnAWholeCluster() {
        proxies.values().forEach(Proxy::restore);
        cluster.nodes().forEach(Node::resume);
        cluster.nodes().stream()
                .filter(node -> !node.isRunning())
                .map(Node::launch)
                .toList()
                .forEach(Node::awaitStarted);
        Watch.wholeness(cluster.nodes());
        repo = Repo.create(cluster.node(0));
        List<Node> order = Watch.replicas(repo).stream().map(cluster::node).toList();
        primary = order.get(0);
        second = order.get(1);
        third = order.get(2);
        repo = repo.via(third);
    }

    @Test
    void writesResumeWhenThePrimaryIsKilledUnderLoadAndNothingAcknowledgedIsLost() throws Exception {
        try (Writers writers = new Writers(repo)) {
            primary.kill();
            leaveLeaseWith(primary);
            writers.awaitProgress();
            Watch.until(() ->
                    assertThat(third.metric("holdfast_replicas", "state=stale")).isPositive());
            assertThat(Watch.replicas(repo, "it.primary")).hasSize(1).doesNotContain(primary.name());

            primary.start();
            Watch.settled(repo, 3);

            writers.assertNothingLostOn(primary);
        }
    }

    @Test
    void aLeaseIsTakenOverFromANodeThatDoesNotUseIt() {
        for (Node holder : List.of(second, primary)) {
            cluster.stores().awaitNoLeases();
            leaveLeaseWith(holder);

            String pushed = repo.pushCommits(holder.name(), 1).get(0);

            assertThat(repo.refs()).containsValue(pushed);
        }
    }

    /** The lease never expires, so writes go on only if it is taken over. */
    private void leaveLeaseWith(Node holder) {
        cluster.stores()
                .redis(redis ->
                        redis.set("holdfast:lease:repository:" + repo.id(), UUID.randomUUID() + " " + holder.name()));
    }

    @Test
    void withTwoNodesDeadNothingIsAcknowledgedReadsGoOnAndPinsLandAfterwards() {
        String sha = repo.pushCommits("main", 1).get(0);
        Watch.settled(repo, 3);
        primary.kill();
        second.kill();

        Git git = Git.cloneOf(repo.url(), third.token());
        git.commit("on one copy");
        for (String refspec : List.of("main", sha + ":refs/heads/no-objects")) {
            Git.Result push = git.attempt("push", "origin", refspec);
            assertThat(push.succeeded()).isFalse();
            assertThat(push.err()).contains("has lost its majority: it needs 2 of its 3 replicas");
            assertThat(third.log())
                    .contains("Request " + push.err().replaceAll("(?s).*\\(request (\\w+)\\).*", "$1")
                            + " failed with 503");
        }
        repo.pin("review", sha).statusCode(202).body("results[0].outcome", equalTo("pending"));
        assertThat(repo.refs()).isEqualTo(Map.of("refs/heads/main", sha));
        repo.get("/commits/" + sha).statusCode(200);
        Watch.until(() -> assertThat(third.api().list("/dataloss?limit=1"))
                .anySatisfy(row -> assertThat(row)
                        .containsEntry("repository_id", (int) repo.id())
                        .containsEntry("current_replicas", 1)
                        .containsEntry("writable", false)));
        Watch.until(() -> assertThat(third.metric("holdfast_repositories_short_of_replicas"))
                .isPositive());
        assertThat(repo.post(
                                "/ref-transactions",
                                Map.of("updates", List.of(Map.of("name", "refs/tags/a", "new_sha", sha))))
                        .statusCode(503)
                        .extract()
                        .jsonPath()
                        .<String, Object>getMap("$"))
                .containsOnlyKeys("status", "code", "retryable", "detail")
                .hasEntrySatisfying(
                        "detail",
                        detail -> assertThat(detail.toString())
                                .contains("has lost its majority", primary.name() + " (", second.name() + " ("));

        primary.launch();
        second.launch();
        repo.awaitPin(sha, "kept");
        primary.awaitStarted();
        second.awaitStarted();
        Watch.until(() -> assertThat(third.api().list("/dataloss")).isEmpty());
    }

    @Test
    void withTwoNodesFrozenPinsArePendingAndLandAfterwards() {
        String sha = repo.pushCommits("main", 1).get(0);
        primary.freeze();
        second.freeze();

        repo.pin("review", sha).statusCode(202).body("results[0].outcome", equalTo("pending"));
        repo.get("").body("generation", equalTo(1));

        primary.resume();
        second.resume();
        repo.awaitPin(sha, "kept");
    }

    @Test
    void withOneReplicaStalledWritesGoOnAndEveryNodeReadsThemAtOnce() {
        proxies.get(second.name()).stall();
        Git git = Git.init(third.token());
        for (int round = 0; round < 4; round++) {
            String sha = git.commit("round " + round);
            git.run("push", repo.url(), "main");
            for (Node node : cluster.nodes()) {
                Git reader = Git.cloneOf(repo.via(node).url(), node.token(), "--bare");
                assertThat(reader.run("rev-parse", "main")).isEqualTo(sha);
            }
        }
    }

    @Test
    void aReturningNodeConvergesAndHasNothingOfADeletedRepositoryUnderItsName() {
        repo.patch(Map.of("default_branch", "main")).statusCode(200);
        repo.pushCommits("hotfix", 1);
        Repo deleted = Repo.create(third, Map.of("relative_path", "again.git"));
        deleted.pushCommits("main", 1);
        Watch.settled(repo, 3);
        Watch.settled(deleted, 3);
        Repo abandoned = Repo.create(third);
        abandoned.pushCommits("main", 1);
        Watch.settled(abandoned, 3);
        Path leftBehind = deleted.via(second).directory();
        second.kill();
        // Until then a write may be handed to it on a connection that is not yet known to be dead, with an unknown
        // outcome.
        Watch.until(() -> third.api().get("/nodes").body("count { it.healthy }", equalTo(2)));

        repo.deleteBranch("hotfix");
        String below = repo.pushCommits("hotfix/x", 1).get(0);
        String inGrace = abandoned.pushCommits("topic", 1).get(0);
        abandoned.deleteBranch("topic");
        String old = deleted.pushCommits("more", 1).get(0);
        deleted.patch(Map.of("keep_around_mode", "paused")).statusCode(200);
        deleted.pin("review", old).statusCode(202);
        third.api()
                .get("/jobs?repository_id={}", deleted.id())
                .body("findAll { it.state != 'done' }.size() >= 2", equalTo(true));
        third.api().delete(deleted.path("")).statusCode(204);
        Repo created = Repo.create(third, Map.of("relative_path", "again.git"));
        proxies.values().forEach(Proxy::cut);
        second.start();

        // It cannot catch up yet, so a rollout must not go on to the next node.
        second.management().get("/q/health/started").statusCode(503);
        // Its refs would be right, but it lacks a commit that came and went meanwhile.
        abandoned.via(second).get("/commits/" + inGrace).statusCode(503);
        proxies.values().forEach(Proxy::restore);
        Watch.until(() -> second.management().get("/q/health/started").statusCode(200));
        Watch.settled(repo, 3);
        Watch.settled(abandoned, 3);
        Watch.wholeness(cluster.nodes());
        abandoned.via(second).get("/commits/" + inGrace).statusCode(200);
        assertThat(OnDisk.refs(repo.via(second).directory())).isEqualTo(Map.of("refs/heads/hotfix/x", below));
        Watch.until(() ->
                third.api().get("/jobs?repository_id={}", deleted.id()).body("state", everyItem(equalTo("done"))));
        assertThat(leftBehind).doesNotExist();
        assertThat(created.id()).isNotEqualTo(deleted.id());
        for (Node node : cluster.nodes()) {
            assertThat(created.via(node).refs()).isEmpty();
            assertThat(created.via(node).canFetch(old)).isFalse();
        }
        created.get("/pins").body("$", hasSize(0));
    }

    @Test
    void aReturningNodeDoesNotTakeAWipedPeersWordThatACommitIsGone() throws IOException {
        String inGrace = commitThatComesAndGoesWithoutSecond();
        proxies.get(primary.name()).cut();
        third.kill();
        FileUtils.delete(third.dataDir().toFile(), FileUtils.RECURSIVE);
        third.start();

        assertSecondWaitsForPrimary(inGrace);
    }

    @Test
    void aReturningNodeDoesNotTakeACorruptPeersWordThatACommitIsGone() {
        String inGrace = commitThatComesAndGoesWithoutSecond();
        proxies.get(primary.name()).cut();
        corruptThird(inGrace);

        assertSecondWaitsForPrimary(inGrace);
    }

    @Test
    void aReturningNodeGoesOnWhenItsOnlyPeersAreWipedAndCorrupt() throws IOException {
        String inGrace = commitThatComesAndGoesWithoutSecond();
        primary.kill();
        FileUtils.delete(primary.dataDir().toFile(), FileUtils.RECURSIVE);
        corruptThird(inGrace);
        primary.start();

        second.start();

        Watch.settled(repo, 3);
        assertThat(repo.via(second).refs()).containsOnlyKeys("refs/heads/main");
    }

    private void corruptThird(String commit) {
        Faults.damagedPacks(repo.via(third), pack -> {
            Arrays.fill(pack, PackFormat.HEADER_BYTES, pack.length - Constants.OBJECT_ID_LENGTH, (byte) 0);
            return pack;
        });
        Watch.until(() -> {
            repo.via(third).get("/commits/" + commit);
            assertThat(Watch.replicas(repo, "it.state == 'corrupt'")).containsExactly(third.name());
        });
    }

    /** Leaves the second node dead, with refs that are right all the same. */
    private String commitThatComesAndGoesWithoutSecond() {
        repo.pushCommits("main", 1);
        Watch.settled(repo, 3);
        second.kill();
        Watch.health(third, second, false);
        Watch.health(primary, second, false);
        String sha = repo.pushCommits("topic", 1).get(0);
        repo.deleteBranch("topic");
        return sha;
    }

    private void assertSecondWaitsForPrimary(String inGrace) {
        second.start();
        repo.via(second).get("/commits/" + inGrace).statusCode(503);

        proxies.get(primary.name()).restore();
        Watch.settled(repo, 3);
        Watch.wholeness(cluster.nodes());
        for (Node node : cluster.nodes()) {
            repo.via(node).get("/commits/" + inGrace).statusCode(200);
        }
    }

    @Test
    void aPrimaryFrozenPastItsLeaseCommitsNothingStale() {
        Git git = Git.init(third.token());
        String first = git.commit("first");
        git.run("push", repo.url(), "main", "main:topic");
        Watch.settled(repo, 3);

        // It holds the lease, and waits in Prepare, when it is frozen.
        cluster.stores().awaitNoLeases();
        proxies.get(second.name()).stall();
        proxies.get(third.name()).stall();
        CompletableFuture<Git.Result> stale = CompletableFuture.supplyAsync(
                () -> git.attempt("push", repo.via(primary).url(), ":topic"));
        await().pollInterval(Duration.ofMillis(20))
                .until(() -> cluster.stores().redis(redis -> redis.exists("holdfast:lease:repository:" + repo.id())));
        primary.freeze();
        proxies.values().forEach(Proxy::restore);

        repo.pin("review", first);
        repo.awaitPin(first, "kept");
        Watch.health(third, primary, false);
        String newer = git.commit("newer");
        git.run("push", repo.url(), "main:topic");
        primary.resume();

        assertThat(stale.join().succeeded()).isFalse();
        Watch.settled(repo, 3);
        for (Node node : cluster.nodes()) {
            assertThat(repo.via(node).refs()).containsEntry("refs/heads/topic", newer);
        }
        repo.get("").body("generation", equalTo(3));
    }

    @Test
    void aWritePreparedBeforeTheFenceRoseIsPreparedAgain() throws SQLException {
        repo.pushCommits("main", 1);
        Watch.settled(repo, 3);
        cluster.stores().awaitNoLeases();
        // Which node is primary may change as replicas fall behind and catch up.
        Supplier<Double> fencings = () -> cluster.nodes().stream()
                .mapToDouble(node -> node.metric("holdfast_write_fenced_total"))
                .sum();
        double fenced = fencings.get();
        CompletableFuture<List<String>> push;
        try (Connection connection = cluster.stores().connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute("UPDATE repositories SET fence = fence + 1 WHERE id = " + repo.id());
            push = CompletableFuture.supplyAsync(() -> repo.pushCommits("topic", 1));
            await().until(() ->
                    cluster.stores().redis(redis -> redis.exists("holdfast:lease:repository:" + repo.id())));
            await().until(() -> cluster.stores().lockWaits("%") > 0);
            connection.commit();
        }

        String sha = push.join().get(0);

        assertThat(repo.refs()).containsEntry("refs/heads/topic", sha);
        assertThat(fencings.get()).isEqualTo(fenced + 1);
    }

    @Test
    void aSecondProcessWithARunningNodesNameIsRefused() {
        try (Node twin = Node.on(cluster.stores())) {
            twin.env("HOLDFAST_NODE_NAME", primary.name())
                    .env("HOLDFAST_NODE_URL", twin.url())
                    .env("HOLDFAST_CLUSTER_SECRET", Cluster.SECRET)
                    .launch();

            assertThat(twin.awaitExit()).isEqualTo(2);
            assertThat(twin.log()).contains("HOLDFAST_NODE_NAME clashes with the running node " + primary.name());
        }
        repo.via(primary).pushCommits("main", 1);
    }
}
