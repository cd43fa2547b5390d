package dev.holdfast.feature.imports;

import static dev.holdfast.feature.imports.StartedImport.packet;
import static dev.holdfast.feature.imports.StartedImport.start;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.git.StockGitServer;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Certificate;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.catalog.Repository;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Imports into three nodes that trust one certificate, take small packs only, and are soon tired of a silent source. */
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ClusterImportIT {
    private static Certificate certificate;
    private static Cluster cluster;

    private final Git git = Git.init("");

    @BeforeAll
    static void startTheCluster() {
        certificate = Certificate.create();
        cluster = Cluster.start(
                3,
                node -> node.env("HOLDFAST_READ_TIMEOUT", "3s")
                        .env("HOLDFAST_RETRY_FIRST_DELAY", "200ms")
                        .env("HOLDFAST_MAX_PACK_SIZE", "1MiB")
                        .jvm(
                                "-Djavax.net.ssl.trustStore="
                                        + certificate.file().resolveSibling("store.p12"),
                                "-Djavax.net.ssl.trustStorePassword=password"));
    }

    @BeforeEach
    void commit() {
        git.commit("one");
    }

    @AfterAll
    static void stopTheCluster() {
        cluster.close();
    }

    @Test
    void httpsNeedsATrustedCertificateForTheHostsName() {
        Vertx vertx = Vertx.vertx();
        try (StockGitServer server = new StockGitServer(git)) {
            int plain = URI.create(server.url()).getPort();
            String url = "https://127.0.0.1:" + certificate.relay(vertx, plain) + "/stock.git";

            Repo repo = start(cluster.node(0), url, "replication_factor", 3).awaitDone();

            cluster.nodes().forEach(node -> assertWhole(repo.via(node)));
            start(cluster.node(0), url.replace("127.0.0.1", "localhost")).awaitRefusal("certificate");
            start(Node.shared(), url).awaitRefusal("certificate");
        } finally {
            vertx.close();
        }
    }

    @Test
    void aPackOrABundlePastTheLimitIsRefused() throws IOException {
        byte[] large = new byte[1_100_000];
        new Random(1).nextBytes(large);
        git.commit("two", "large.bin", large);
        String why = "HOLDFAST_MAX_PACK_SIZE. An import or a bundle cannot come in parts";

        try (StockGitServer server = new StockGitServer(git)) {
            start(cluster.node(0), server.url()).awaitRefusal(why);
        }
        git.run("bundle", "create", "x", "main");
        Api.problem(
                        Backups.offer(
                                cluster.node(0),
                                Files.readAllBytes(git.directory().resolve("x")),
                                ""),
                        413,
                        "too_large")
                .body("detail", containsString(why));

        cluster.nodes().forEach(node -> assertThat(scratch(node)).isEmptyDirectory());
    }

    @Test
    void aSourceThatStallsIsCutOffAndTriedAgain() {
        AtomicBoolean stalled = new AtomicBoolean();
        try (StockGitServer server = new StockGitServer(git, exchange -> {
            if (exchange.getRequestMethod().equals("GET") || stalled.getAndSet(true)) {
                return false;
            }
            exchange.getResponseHeaders().add("Content-Type", "application/x-git-upload-pack-result");
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(packet("NAK\n").getBytes(UTF_8));
            exchange.getResponseBody().flush();
            return true;
        })) {
            StartedImport started = start(cluster.node(0), server.url());

            started.awaitDone();

            started.job().body("last_error", containsString("stalled"));
        }
    }

    @Test
    void aRunWhoseClaimHasLapsedLeavesTheRepositoryToTheNext() throws SQLException {
        try (StockGitServer server = new StockGitServer(git);
                Connection barrier = holdRegistrations()) {
            StartedImport started = start(cluster.node(0), server.url(), "replication_factor", 3);
            awaitHeldRegistrations(1);
            String newer = git.commit("two");

            lapse(started);
            awaitHeldRegistrations(2);
            barrier.rollback();

            Repo repo = started.awaitDone();
            assertThat(repo.refs()).containsEntry("refs/heads/main", newer);
            cluster.nodes().forEach(node -> assertWhole(repo.via(node)));
            started.job().body("attempts", equalTo(0));
        }
    }

    /** One import has its only replica on the node, and the other has one of three. */
    @Test
    @Order(Integer.MAX_VALUE)
    void importsWhoseNodeIsKilledGoOnElsewhereAndTheNodeCleansUpWhenItIsBack() throws SQLException {
        Repo bystander = Repo.create(cluster.node(0));
        try (StockGitServer server = new StockGitServer(git);
                Connection barrier = holdRegistrations()) {
            StartedImport single = start(cluster.node(0), server.url(), "replication_factor", 1);
            StartedImport triple = start(cluster.node(0), server.url(), "replication_factor", 3);
            awaitHeldRegistrations(2);
            Node victim = cluster.node(cluster.stores()
                    .value(
                            String.class,
                            "SELECT node FROM tombstones WHERE repository_id = ?",
                            single.repo().id()));
            Node survivor = cluster.node(victim == cluster.node(0) ? 1 : 0);
            single.repo().get("").statusCode(404);

            victim.kill();
            cluster.stores()
                    .sql("UPDATE nodes SET heartbeat_at = now() - interval '1 minute' WHERE name = ?", victim.name());
            String newer = git.commit("two");
            lapse(single);
            lapse(triple);
            barrier.rollback();

            for (StartedImport started : List.of(single, triple)) {
                assertThat(started.via(survivor).awaitDone().refs()).containsEntry("refs/heads/main", newer);
                assertThat(directory(victim, started)).isDirectory();
            }
            assertThat(tombstonesOf(victim)).isEqualTo(2);
            // This is what a crash leaves if it comes between a change of size and its report.
            cluster.stores().sql("""
                    WITH wrong AS (UPDATE replicas SET size_bytes = 2 WHERE repository_id = ? AND node = ? RETURNING repository_id)
                    UPDATE repositories SET size_bytes = 2 FROM wrong WHERE id = repository_id""", bystander.id(), victim.name());
            victim.start();

            await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
                assertThat(tombstonesOf(victim)).isZero();
                assertThat(directory(victim, single)).doesNotExist();
                assertThat(scratch(victim)).isEmptyDirectory();
                assertWhole(triple.repo().via(victim));
                triple.repo().get("/replicas").body("state", contains("sound", "sound", "sound"));
                bystander.get("").body("size_bytes", equalTo(0));
            });
            assertThat(victim.log()).doesNotContain("left behind, so it stays");
            assertWhole(single.repo()
                    .via(cluster.node(single.repo().get("/replicas").extract().<String>path("[0].node"))));
        }
    }

    private static long tombstonesOf(Node node) {
        return cluster.stores().value(Long.class, "SELECT count(*) FROM tombstones WHERE node = ?", node.name());
    }

    private static Path directory(Node node, StartedImport started) {
        return node.dataDir()
                .resolve("repositories")
                .resolve(Repository.replicaPath(new RepositoryId(started.repo().id())));
    }

    /** Until this connection's transaction ends, a run stops in its last transaction, with its directories in place. */
    private static Connection holdRegistrations() throws SQLException {
        Connection connection = cluster.stores().connect();
        connection.setAutoCommit(false);
        connection.createStatement().execute("LOCK TABLE refs IN SHARE MODE");
        return connection;
    }

    private static void awaitHeldRegistrations(long count) {
        String query = """
                SELECT count(*) FROM pg_stat_activity
                WHERE datname = current_database() AND wait_event_type = 'Lock' AND query ~ 'INTO (refs|repositories)'""";
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(50))
                .until(() -> cluster.stores().value(Long.class, query) == count);
    }

    private static void lapse(StartedImport started) {
        cluster.stores()
                .sql(
                        "UPDATE jobs SET claim = NULL, run_at = now() WHERE id = ? AND state = 'running'",
                        started.jobId());
    }

    /** Stock Git checks the node's own directory, through a bare repository that borrows its objects. */
    private void assertWhole(Repo repo) {
        Git borrower = Git.init("", "--bare");
        Unchecked.run(() -> Files.writeString(
                borrower.directory().resolve("objects/info/alternates"),
                repo.directory().resolve("objects").toString()));
        borrower.run("rev-list", "--objects", git.run("rev-parse", "main"));
    }

    private static Path scratch(Node node) {
        return Unchecked.get(() -> Files.createDirectories(node.dataDir().resolve("repositories/.holdfast/tmp")));
    }
}
