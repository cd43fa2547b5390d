package dev.holdfast.app.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.endsWith;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.sql.Connection;
import java.sql.Statement;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.params.SetParams;

@Tag("slow")
class DrainIT {
    private static Cluster cluster;

    @BeforeAll
    static void start() {
        cluster = Cluster.start(3, node -> node.env("HOLDFAST_STORAGE_TIMEOUT", "30s"));
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void pushesInFlightCompleteWhetherTheStoppingNodeLeadsThemOrOnlyHoldsTheirPack() throws IOException {
        Repo pair = Repo.create(cluster.node(0), Map.of("relative_path", "pair.git", "replication_factor", 2));
        Repo everywhere = Repo.create(cluster.node(0));
        Node outsider = cluster.node(cluster.stores()
                .value(
                        String.class,
                        "SELECT name FROM nodes EXCEPT SELECT node FROM replicas WHERE repository_id = ?",
                        pair.id()));
        await().until(() -> cluster.nodes().stream().allMatch(node -> transfers(node) == 0));
        SlowPush relayed = new SlowPush(pair.via(outsider), "relayed");
        Node stopping = await().until(
                        () -> cluster.nodes().stream()
                                .filter(node -> transfers(node) == 1)
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
        SlowPush direct = new SlowPush(everywhere.via(stopping), "direct");
        await().until(() ->
                cluster.nodes().stream().mapToDouble(DrainIT::transfers).sum() == 2);

        stopping.process().destroy();
        await().untilAsserted(() -> Api.problem(everywhere.via(stopping).get(""), 503, "unavailable"));
        stopping.management().get("/q/health/ready").statusCode(503);
        stopping.management().get("/q/health/live").statusCode(200);
        outsider.management()
                .get("/q/health")
                .body("checks.find { it.name == 'peers' }.data." + stopping.name(), endsWith(", stopped"));
        assertThat(direct.finish()).contains("ok refs/heads/direct");
        assertThat(relayed.finish()).contains("ok refs/heads/relayed");
        stopping.awaitExit();

        assertThat(cluster.stores()
                        .sql("SELECT id FROM jobs WHERE state = 'running' AND claimed_by = ?", stopping.name()))
                .isEmpty();
        assertThat(everywhere.via(outsider).refs()).containsEntry("refs/heads/direct", direct.sha);
        assertThat(pair.via(outsider).refs()).containsEntry("refs/heads/relayed", relayed.sha);
        stopping.start();
    }

    @Test
    void aPinWaitsForTheBatchOfAnEarlierPrimary() {
        Repo repo = Repo.create(cluster.node(0));
        String sha = repo.pushCommits("main", 1).get(0);
        await().until(() -> cluster.stores()
                        .redis(redis -> redis.set(
                                "holdfast:lease:repository:" + repo.id(),
                                "an earlier primary",
                                SetParams.setParams().nx().px(1000)))
                != null);
        repo.pin("review/1", sha).statusCode(200);
    }

    @Test
    void aWriteThatOutlastsTheTimeoutIsCutOffAndItsLeaseReleased() throws Exception {
        try (Stores stores = Stores.withIsolatedRedis();
                Node node = Node.on(stores).env("HOLDFAST_STOP_TIMEOUT", "1s").start();
                Connection blocker = stores.connect();
                Statement lock = blocker.createStatement()) {
            Repo repo = Repo.create(node);
            String lease = "holdfast:lease:repository:" + repo.id();
            SlowPush push = new SlowPush(repo, "stuck");
            blocker.setAutoCommit(false);
            lock.execute("SELECT FROM repositories FOR UPDATE");
            new Thread(new FutureTask<>(push::finish)).start();
            await().until(() -> stores.redis(redis -> redis.exists(lease)));

            node.process().destroy();

            await().until(() -> stores.redis(redis -> !redis.exists(lease)));
            assertThat(stores.<String>redis(redis -> redis.info("stats"))).containsPattern("expired_keys:0\\s");
            assertThat(node.log()).contains("Cutting off the requests still in flight: 1");
            blocker.rollback();
            node.awaitExit();
        }
    }

    private static double transfers(Node node) {
        return node.metric("holdfast_storage_transfers");
    }
}
