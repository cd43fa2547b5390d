package dev.holdfast.platform.db;

import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasSize;

import dev.holdfast.harness.BranchWriter;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Health;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.net.URI;
import java.sql.Timestamp;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** A real primary and its standby, behind an address that moves. No node is restarted. {@code -Dnodes=3} makes it a cluster. */
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PostgresFailoverIT {
    private static Stores primary;
    private static Stores standby;
    private static Proxy address;
    private static Cluster cluster;
    private static Node node;
    private static BranchWriter writer;

    @BeforeAll
    static void start() {
        primary = Stores.isolated();
        primary.sql("ALTER DATABASE " + primary.databaseName() + " SET synchronous_commit = off");
        // An unsynced commit then stays in memory for long enough to be lost.
        primary.sql("ALTER SYSTEM SET wal_writer_delay = '10s'");
        // The kinds of connection differ only past the first kibibyte of their set-up, where PostgreSQL would cut its
        // record.
        primary.sql("ALTER SYSTEM SET track_activity_query_size = '8kB'");
        standby = primary.onStandby();
        address = Proxy.to(primary.databaseUrl());
        cluster = Cluster.start(
                primary, Integer.getInteger("nodes", 1), each -> each.env("HOLDFAST_DATABASE_URL", address.url()));
        node = cluster.node(0);
        cluster.nodes().forEach(Health::awaitUp);
        writer = BranchWriter.on(node);
    }

    @BeforeEach
    void awaitHealth() {
        cluster.nodes().forEach(Health::awaitUp);
    }

    @AfterAll
    static void stop() {
        cluster.close();
        address.close();
        standby.close();
        primary.close();
    }

    @Test
    @Order(1)
    void aWrittenPinSurvivesACrashThoughTheDatabaseWouldNotSyncIt() {
        Repo repo = writer.repo();
        repo.pin("review/1", writer.sha()).statusCode(200).body("results[0].outcome", equalTo("written"));

        primary.postgres().crash();

        writer.resumesAfter(primary.postgres()::start);
        assertThat(primary.value(String.class, "SELECT state FROM pins WHERE sha = ?", writer.sha()))
                .isEqualTo("kept");
    }

    @Test
    @Order(2)
    void aPrimaryThatIsMadeReadOnlyIsLeftUntilItIsWritable() {
        configure(primary, "default_transaction_read_only = on");

        Health.awaitDown(node, "postgresql", "read-only");
        problem(writer.repo().get(""), 503, "unavailable");

        writer.resumesAfter(() -> configure(primary, "default_transaction_read_only = off"));
    }

    @Test
    @Order(3)
    void commitsThatWaitForAnAbsentStandbyTakeHealthDown() {
        configure(primary, "synchronous_standby_names = absent");

        Health.awaitDown(node, "postgresql_writes", "synchronous standbys");

        writer.resumesAfter(() -> configure(primary, "synchronous_standby_names = ''"));
    }

    @Test
    @Order(4)
    void connectionsThroughADeadLoadBalancerAreReplaced() {
        try (Proxy balancer = Proxy.to(primary.databaseUrl())) {
            address.moveTo(URI.create(balancer.url()).getPort());
            address.cut();
            Timestamp cutAt = primary.value(Timestamp.class, "SELECT now()");
            writer.resumesAfter(address::restore);
            awaitWatchedSince(cutAt);

            balancer.stall();

            writer.resumesAfter(() -> address.moveTo(primary.postgres().port()));
        }
    }

    @Test
    @Order(5)
    void aPrimaryThatBecomesAStandbyServesNothingWhileTheAddressLags() {
        Stores former = primary;
        awaitStandbyCaughtUp();
        former.postgres().stop();
        promote();
        former.postgres().startAsStandbyOf(primary.postgres());
        standby = former;
        standby.sql("SELECT pg_wal_replay_pause()");
        rename("after-the-switchover");

        Health.awaitDown(node, "postgresql", "standby");
        node.management().get("/q/health/ready").statusCode(503);
        node.management().get("/q/health/live").statusCode(200);
        problem(writer.repo().get(""), 503, "unavailable").body("detail", containsString("standby"));
        assertThat(writer.write().status()).isEqualTo(503);
        await().until(() -> sessionsOn(standby) == 0);

        writer.resumesAfter(() -> address.moveTo(primary.postgres().port()));
        writer.repo().get("").body("relative_path", equalTo("after-the-switchover"));
        standby.sql("SELECT pg_wal_replay_resume()");
    }

    /** Last, as it leaves two primaries. */
    @Test
    @Order(6)
    void aFrozenPrimaryIsLeftForGood() {
        Stores former = primary;
        awaitStandbyCaughtUp();

        Faults.during(former.postgres().frozen(), () -> {
            // More than the pools hold, so that every connection hangs and others wait behind them.
            List<CompletableFuture<Void>> hanging = Stream.generate(() -> CompletableFuture.runAsync(
                            () -> node.api().get("/tokens"), work -> new Thread(work).start()))
                    .limit(20)
                    .toList();
            promote();
            standby = former;
            rename("after-the-freeze");

            writer.resumesAfter(() -> address.moveTo(primary.postgres().port()));
            await().until(() -> hanging.stream().allMatch(CompletableFuture::isDone));
        });

        await().until(() -> sessionsOn(former) == 0);
        writer.repo().get("").body("relative_path", equalTo("after-the-freeze"));

        address.moveTo(former.postgres().port());
        Health.awaitDown(node, "postgresql", "former primary");
        problem(writer.repo().get(""), 503, "unavailable");
        writer.resumesAfter(() -> address.moveTo(primary.postgres().port()));
    }

    /** The standby is asynchronous, and takes up to five seconds to connect again after its primary has restarted. */
    private static void awaitStandbyCaughtUp() {
        String written = primary.value(String.class, "SELECT pg_current_wal_flush_lsn()::text");
        await().until(() -> standby.value(Boolean.class, "SELECT pg_last_wal_replay_lsn() >= ?::pg_lsn", written));
    }

    private static void promote() {
        assertThat(standby.value(Boolean.class, "SELECT pg_promote()")).isTrue();
        primary = standby;
    }

    /** A write by a node whose address has moved already. */
    private static void rename(String path) {
        primary.sql(
                "UPDATE repositories SET relative_path = ? WHERE id = ?",
                path,
                writer.repo().id());
    }

    private static void configure(Stores server, String setting) {
        server.sql("ALTER SYSTEM SET " + setting);
        server.sql("SELECT pg_reload_conf()");
    }

    private static long sessionsOn(Stores server) {
        return server.value(
                Long.class, "SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'holdfast %'");
    }

    /**
     * Waits until each node watches for failovers on a connection that it opened after this time. PostgreSQL shows such a connection
     * before the node has taken it up. So this waits for the node to close one, which it does once it has taken up the next.
     */
    private static void awaitWatchedSince(Timestamp time) {
        String watchers = """
                SELECT DISTINCT ON (application_name) pid FROM pg_stat_activity
                WHERE application_name LIKE 'holdfast %' AND state = 'idle' AND query LIKE 'SET search_path%'
                  AND query NOT LIKE '%enable_seqscan%' AND backend_start > ?""";
        for (Map<String, Object> watcher : await().until(
                        () -> primary.sql(watchers, time),
                        hasSize(cluster.nodes().size()))) {
            await().until(() -> primary.sql("SELECT FROM pg_stat_activity WHERE pid = ?", watcher.get("pid")), empty());
        }
    }
}
