package dev.holdfast.feature.imports;

import static dev.holdfast.feature.imports.StartedImport.packet;
import static dev.holdfast.feature.imports.StartedImport.start;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.git.StockGitServer;
import dev.holdfast.harness.Certificate;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.catalog.Repository;
import io.vertx.core.Vertx;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Imports into two nodes that trust one certificate, take small packs only, and are soon tired of a silent source. */
@Tag("slow")
class ClusterImportIT {
    private static Certificate certificate;
    private static Cluster cluster;

    private final Git git = Git.init("");
    private final String tip = git.commit("one");

    @BeforeAll
    static void startTheCluster() {
        certificate = Certificate.create();
        cluster = Cluster.start(
                2,
                node -> node.env("HOLDFAST_READ_TIMEOUT", "3s")
                        .env("HOLDFAST_MAX_PACK_SIZE", "1MiB")
                        .jvm(
                                "-Djavax.net.ssl.trustStore="
                                        + certificate.file().resolveSibling("store.p12"),
                                "-Djavax.net.ssl.trustStorePassword=password"));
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

            Repo repo = start(cluster.node(0), url, "replication_factor", 2).awaitDone();

            cluster.nodes().forEach(node -> assertWhole(repo.via(node)));
            start(cluster.node(0), url.replace("127.0.0.1", "localhost")).awaitRefusal("certificate");
            start(Node.shared(), url).awaitRefusal("certificate");
        } finally {
            vertx.close();
        }
    }

    @Test
    void aPackPastTheLimitIsRefused() {
        byte[] large = new byte[2 << 20];
        new Random(1).nextBytes(large);
        git.commit("two", "large.bin", large);

        try (StockGitServer server = new StockGitServer(git)) {
            start(cluster.node(0), server.url()).awaitRefusal("HOLDFAST_MAX_PACK_SIZE");
        }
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
            StartedImport started = start(cluster.node(0), server.url(), "replication_factor", 2);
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

    @Test
    void anImportWhoseNodeIsKilledGoesOnElsewhereAndLeavesNothingBehind() throws SQLException {
        try (StockGitServer server = new StockGitServer(git);
                Connection barrier = holdRegistrations()) {
            StartedImport started = start(cluster.node(0), server.url(), "replication_factor", 1);
            awaitHeldRegistrations(1);
            long id = started.repo().id();
            Node victim = cluster.node(
                    cluster.stores().value(String.class, "SELECT node FROM tombstones WHERE repository_id = ?", id));
            Node survivor = cluster.node(victim == cluster.node(0) ? 1 : 0);
            Path leftover =
                    victim.dataDir().resolve("repositories").resolve(Repository.replicaPath(new RepositoryId(id)));
            assertThat(leftover).isDirectory();
            started.repo().get("").statusCode(404);

            victim.kill();
            barrier.rollback();
            lapse(started);
            Repo repo = started.via(survivor).awaitDone();
            victim.start();

            assertThat(repo.refs()).containsEntry("refs/heads/main", tip);
            await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
                assertThat(leftover).doesNotExist();
                assertThat(scratch(victim)).isEmptyDirectory();
            });
            assertWhole(repo);
        }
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
