package dev.holdfast.app.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import com.sun.net.httpserver.HttpServer;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.RawHttp;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import io.restassured.response.ValidatableResponse;
import io.vertx.core.json.JsonObject;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Health, logs and traces of two nodes that reach their stores through proxies. */
@Tag("slow")
class TelemetryIT {
    private static final List<byte[]> EXPORTS = new CopyOnWriteArrayList<>();

    private static HttpServer collector;
    private static Proxy postgres;
    private static Proxy redis;
    private static Cluster cluster;
    private static Node a;

    @BeforeAll
    static void start() throws IOException {
        collector = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        collector.createContext("/v1/traces", exchange -> {
            EXPORTS.add(exchange.getRequestBody().readAllBytes());
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
        });
        collector.start();
        Stores stores = Stores.fresh();
        postgres = Proxy.to(stores.databaseUrl());
        redis = Proxy.to(stores.redisUrl());
        cluster = Cluster.start(
                stores,
                2,
                node -> node.env(Map.of(
                        "HOLDFAST_DATABASE_URL",
                        node.name().equals("a") ? postgres.url() : stores.databaseUrl(),
                        "HOLDFAST_REDIS_URL",
                        redis.url(),
                        "HOLDFAST_REPLICATION_FACTOR",
                        2,
                        "HOLDFAST_LOG_FORMAT",
                        "JSON",
                        "HOLDFAST_TRACES_URL",
                        "http://127.0.0.1:" + collector.getAddress().getPort(),
                        "QUARKUS_OTEL_BSP_SCHEDULE_DELAY",
                        "200ms",
                        "QUARKUS_HTTP_ACCESS_LOG_ENABLED",
                        true)));
        a = cluster.node("a");
    }

    @BeforeEach
    void awaitHealth() {
        await().untilAsserted(() -> cluster.nodes()
                .forEach(node -> node.management().get("/q/health").statusCode(200)));
    }

    @AfterAll
    static void stop() {
        cluster.close();
        postgres.close();
        redis.close();
        collector.stop(0);
        assertThat(a.log()).doesNotContain("Uncaught exception");
    }

    @Test
    void aSaneRequestIdIsEchoedAndAnyOtherReplaced() {
        a.api()
                .request()
                .header("X-Request-Id", "forge-7f3a:1")
                .get("/nothing")
                .then()
                .statusCode(404)
                .header("X-Request-Id", "forge-7f3a:1");
        a.api()
                .as(null)
                .request()
                .header("X-Request-Id", "mine")
                .get("/tokens")
                .then()
                .statusCode(401)
                .header("X-Request-Id", "mine");
        assertThat(Stream.of("", "two words", "a,b", "\"quoted\"", "x".repeat(129))
                        .map(odd -> a.api()
                                .request()
                                .header("X-Request-Id", odd)
                                .get("/tokens")
                                .header("X-Request-Id")))
                .doesNotHaveDuplicates()
                .allMatch(id -> id.matches("[0-9a-f]{16}"));
    }

    @Test
    void noTextOfAClientBecomesALabel() {
        for (String line : List.of(
                "WHIM /api/v1/repositories",
                "GET /whim",
                "GET /api/v1/whim",
                "GET /git/whim.git/info/refs",
                "GET /peer/whim",
                "GET /api/v1/repositories/whim")) {
            RawHttp.send(a, line);
            RawHttp.send(a, line, "Authorization: Bearer " + a.token());
        }
        await().until(() -> a.metric("http_server_requests_seconds_count", "method=other") == 2);
        assertThat(a.management().get("/q/metrics").extract().asString().lines())
                .noneMatch(line -> line.toLowerCase(Locale.ROOT).contains("whim"));
    }

    @Test
    void theIdOfEachOfManyPinsAtOnceReachesThePeer() {
        Repo repo = Repo.create(a);
        List<String> shas = repo.pushCommits("main", 12);
        shas.stream()
                .map(sha -> CompletableFuture.runAsync(
                        () -> pin(repo, sha, "X-Request-Id", "pin-" + sha).statusCode(200),
                        task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);
        await().untilAsserted(() -> {
            for (String sha : shas) {
                assertThat(messages(cluster.node("b"), "pin-" + sha)).anyMatch(line -> line.contains("/peer/calls/"));
                assertThat(messages(a, "pin-" + sha))
                        .filteredOn(line -> line.contains("/keep-around"))
                        .hasSize(1);
            }
        });
    }

    @Test
    void withoutRedisANodeStaysReadyAndTheJobOfAPinKeepsItsRequestId() {
        Repo repo = Repo.create(a);
        String sha = repo.pushCommits("main", 1).get(0);
        long job;
        cluster.stores().awaitNoLeases();
        redis.cut();
        try {
            job = pin(repo, sha, "X-Request-Id", "deferred")
                    .statusCode(202)
                    .extract()
                    .jsonPath()
                    .getLong("results[0].job_id");
            assertThat(down(a, "/q/health")).contains("redis");
            a.management().get("/q/health/ready").statusCode(200);
            assertThat(messages(a, "deferred")).anyMatch(line -> line.startsWith("Keep-around waits for Redis"));
            a.api().get("/jobs/" + job).body("request_id", equalTo("deferred"));
        } finally {
            redis.restore();
        }
        repo.awaitJob(job, "done");
        await().untilAsserted(() -> assertThat(
                        cluster.nodes().stream().flatMap(node -> messages(node, "deferred").stream()))
                .anyMatch(line -> line.contains("/peer/calls/Apply")));
    }

    @Test
    void aFailingPeerAndADeadJobAreNamedAndCostNoReadiness() {
        Repo repo = Repo.create(a);
        String sha = repo.pushCommits("main", 1).get(0);
        repo.patch(Map.of("keep_around_mode", "once")).statusCode(200);
        Node b = cluster.node("b");
        withoutDisk(b, () -> {
            assertThat(down(b, "/q/health/ready")).containsExactly("disk");
            b.management().get("/q/health/live").statusCode(200);
            await().untilAsserted(() -> {
                repo.pin("review/1", sha).statusCode(202);
                assertThat(down(a, "/q/health")).containsExactlyInAnyOrder("jobs", "peers");
            });
            a.management().get("/q/health/ready").statusCode(200);
        });
        await().untilAsserted(() -> repo.pin("review/1", sha).statusCode(200));
    }

    @Test
    void withoutPostgresqlANodeIsUnreadyButLive() {
        postgres.cut();
        try {
            assertThat(down(a, "/q/health/ready")).containsExactly("postgresql");
            a.management().get("/q/health/live").statusCode(200);
        } finally {
            postgres.restore();
        }
    }

    @Test
    void aCallersTraceGoesOnThroughBothNodes() {
        Repo repo = Repo.create(a);
        String sha = repo.pushCommits("main", 1).get(0);
        cluster.stores().awaitNoLeases();
        String trace = UUID.randomUUID().toString().replace("-", "");
        pin(repo, sha, "traceparent", "00-" + trace + "-00f067aa0ba902b7-01").statusCode(200);
        await().untilAsserted(() -> assertThat(spans().stream()
                        .filter(span -> span.trace().equals(trace))
                        .map(span -> span.node() + " " + span.name()))
                .contains("a POST /keep-around")
                .anyMatch(span -> span.startsWith("b POST /peer/"))
                .anyMatch(span -> span.contains("SELECT"))
                .anyMatch(span -> span.matches("(?i). set")));
        assertThat(spans())
                .filteredOn(Otlp.Span::root)
                .allMatch(span -> span.name().matches("(GET|POST|PATCH).*"));
        assertThat(a.log()).contains("\"traceId\":\"" + trace + "\"");
    }

    private static List<Otlp.Span> spans() {
        return EXPORTS.stream().flatMap(Otlp::spans).toList();
    }

    private static void withoutDisk(Node node, Runnable checks) {
        File repositories = node.dataDir().resolve("repositories").toFile();
        File away = node.dataDir().resolve("away").toFile();
        assertThat(repositories.renameTo(away)).isTrue();
        try {
            checks.run();
        } finally {
            assertThat(away.renameTo(repositories)).isTrue();
        }
    }

    private static List<String> down(Node node, String path) {
        return node.management()
                .get(path)
                .statusCode(503)
                .extract()
                .path("checks.findAll { it.status == 'DOWN' }.name");
    }

    private static ValidatableResponse pin(Repo repo, String sha, String header, String value) {
        return repo.node()
                .api()
                .request()
                .header(header, value)
                .contentType("application/json")
                .body(Map.of("repositories", List.of(Map.of("id", repo.id())), "shas", List.of(sha)))
                .post("/keep-around")
                .then();
    }

    /** Every whole line must be JSON, and name its node. */
    private static List<String> messages(Node node, String requestId) {
        String log = node.log();
        List<JsonObject> lines = log.substring(0, log.lastIndexOf('\n'))
                .lines()
                // The PostgreSQL client prints a broken connection's stack trace to standard error, past the log.
                .filter(line -> !line.startsWith("java.") && !line.startsWith("\t"))
                .map(JsonObject::new)
                .toList();
        assertThat(lines).allMatch(line -> line.getString("node").equals(node.name()));
        return lines.stream()
                .filter(line -> List.of(line.getJsonObject("mdc")
                                .getString("request_id", "")
                                .split(",", -1))
                        .contains(requestId))
                .map(line -> line.getString("message"))
                .toList();
    }
}
