package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A small node with small limits, given more than it can take. */
@Tag("slow")
class OverloadIT {
    private static final int REQUESTS = 20;
    private static final int SHARE = REQUESTS / 2;
    private static final int TRANSFERS = 8;

    private static Node node;

    private final Repo repo = Repo.create(node);
    private final ExecutorService clients = Executors.newCachedThreadPool();

    @BeforeAll
    static void start() {
        node = Node.on(Stores.fresh())
                .env("HOLDFAST_MAX_REQUESTS", REQUESTS)
                .env("HOLDFAST_STORAGE_MAX_TRANSFERS", TRANSFERS)
                .jvm("-Xmx128m")
                .start();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @AfterEach
    void stopClients() {
        clients.shutdownNow();
    }

    @Test
    void atFiveTimesItsLimitEachPinIsWrittenOrRefusedAndItRecoversAtOnce() throws Exception {
        List<Repo> repos = List.of(repo, Repo.create(node), Repo.create(node));
        Git git = Git.init(node.token());
        List<String> shas = git.commits("main", 5 * REQUESTS * 10);
        repos.forEach(each -> git.run("push", "--quiet", each.url(), "main"));
        Map<Integer, Integer> statuses = new ConcurrentHashMap<>();
        List<Future<?>> work = new ArrayList<>();

        for (int client = 0; client < 5 * REQUESTS; client++) {
            long id = repos.get(client % 3).id();
            List<String> own = shas.subList(client * 10, client * 10 + 10);
            work.add(clients.submit(() -> pinEach(id, own, statuses)));
        }
        node.management().get("/q/health/live").statusCode(200);
        for (Future<?> client : work) {
            client.get();
        }

        assertThat(statuses).containsOnlyKeys(200, 429);
        assertThat(node.stores()
                        .value(
                                Long.class,
                                "SELECT count(*) FROM pins WHERE state = 'kept' AND repository_id >= ?",
                                repo.id()))
                .isEqualTo((long) statuses.get(200));
        repo.pin("after", shas.toArray(String[]::new)).statusCode(200);
    }

    @Test
    void aRepositoryThatIsStuckTakesOnlyItsShare() throws Exception {
        Repo other = Repo.create(node);
        try (Connection lock = node.stores().connect();
                Statement statement = lock.createStatement()) {
            lock.setAutoCommit(false);
            statement.execute("SELECT FROM repositories WHERE id = " + repo.id() + " FOR UPDATE");
            List<Integer> answered = new CopyOnWriteArrayList<>();
            for (int i = 0; i < 5 * REQUESTS; i++) {
                var unused = clients.submit(() -> answered.add(call("DELETE", repo.path("/pins?owner=somebody"))));
            }

            // A read must wait for this. If it held a place while the last DELETEs were refused, that place would stay
            // free.
            await().untilAsserted(() ->
                    assertThat(answered).hasSize(5 * REQUESTS - SHARE).containsOnly(429));
            Api.problem(repo.get(""), 429, "resource_exhausted").header("Retry-After", "1");
            other.pin("review", other.pushCommits("main", 1).get(0)).statusCode(200);
        }
        await().untilAsserted(() -> repo.get("").statusCode(200));
    }

    @Test
    void clientsThatStallGiveWayToThoseThatDoNot() {
        Repo other = Repo.create(node);
        List<GitExchange> stalled = IntStream.range(0, TRANSFERS)
                .mapToObj(i -> GitExchange.push(i % 2 == 0 ? repo : other, "refs/heads/stalled", "1".repeat(40))
                        .send("PACK"))
                .toList();
        await().until(() -> node.metric("holdfast_storage_transfers") == TRANSFERS);
        Git git = Git.init(node.token());
        git.commit("first");

        // Well before the minute that a client may stall on a quiet node.
        await().atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(500))
                .until(() -> git.attempt("push", repo.url(), "main").succeeded());

        stalled.forEach(GitExchange::close);
        await().until(() -> GitExchange.files(other).isEmpty());
    }

    @Test
    void largeBodiesThatStallHoldBoundedMemoryAndNoPlace() throws IOException {
        String large = "{\"relative_path\": \"large\"}" + " ".repeat(3 << 20);
        List<Socket> stalled = new ArrayList<>();
        try {
            // Together they leave less of the budget than one more needs to be parsed.
            for (int i = 0; i < 13; i++) {
                stalled.add(beginPost("/repositories", large));
            }

            // The bodies may still be in the sockets. One more that overtook them would be parsed, and they would be
            // refused.
            await().until(() -> claimedMebibytes() >= 76);

            Api.problem(node.api().post("/keep-around", large), 429, "resource_exhausted");
            repo.patch(Map.of("default_branch", "small")).statusCode(200);
        } finally {
            for (Socket client : stalled) {
                client.close();
            }
        }
        await().untilAsserted(() -> node.api().post("/repositories", large).statusCode(201));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/repositories", "/notes/import"})
    void aBodyThatIsCutOffLeavesTheHeapWithItsClaim(String path) throws IOException {
        double idle = claimedMebibytes();

        // Together they are larger than the heap.
        for (int i = 0; i < 48; i++) {
            Socket client = beginPost(path, "{\"body\": \"" + "x".repeat(3 << 20));
            await().pollInterval(Duration.ofMillis(5)).until(() -> claimedMebibytes() > idle + 5);
            client.close();
            await().pollInterval(Duration.ofMillis(5)).until(() -> claimedMebibytes() < idle + 1);
        }

        assertThat(node.log()).doesNotContain("OutOfMemoryError");
    }

    /** Announces a body of 4 MiB, and sends only its start. */
    private static Socket beginPost(String path, String start) throws IOException {
        Socket client = new Socket(InetAddress.getLoopbackAddress(), node.port());
        String head = "POST /api/v1" + path + " HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer " + node.token()
                + "\r\nContent-Length: " + (4 << 20) + "\r\n\r\n";
        client.getOutputStream().write((head + start).getBytes(UTF_8));
        return client;
    }

    private static double claimedMebibytes() {
        return node.metric("holdfast_memory_claimed_bytes") / (1 << 20);
    }

    private static int pinEach(long id, List<String> shas, Map<Integer, Integer> statuses) throws IOException {
        try (Wire wire = new Wire(node)) {
            for (String sha : shas) {
                Object body = Map.of("repositories", List.of(Map.of("id", id)), "shas", List.of(sha));
                statuses.merge(wire.call("POST", "/keep-around", body).status(), 1, Integer::sum);
            }
            return shas.size();
        }
    }

    private static int call(String method, String path) throws IOException {
        try (Wire wire = new Wire(node)) {
            return wire.call(method, path, null).status();
        }
    }
}
