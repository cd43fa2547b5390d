package dev.holdfast.platform.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.NotInProduction;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SilentDamage;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Wire;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Answers that break off, or that their clients do not read, on a small node where each repository has one place for a request. */
@Tag("slow")
class UnfinishedAnswersIT {
    private static final int LINES = 140;

    private static Node node;

    /** The path of an answer of 14 MB, which is far more than a connection's sockets hold. */
    private static String blame;

    @BeforeAll
    static void start() {
        node = Node.on(Stores.fresh())
                .env("HOLDFAST_MAX_REQUESTS", 2)
                .jvm("-Xmx128m")
                .start();
        Repo repo = Repo.create(node);
        Git git = Git.init(node.token());
        // The commits' lines alternate, and each line's range repeats its commit's message.
        for (String word : List.of("a", "b")) {
            String content = IntStream.range(0, LINES)
                    .mapToObj(line -> (line % 2 == 0 ? word : "") + line + "\n")
                    .collect(Collectors.joining());
            git.commit("subject\n\n" + word.repeat(100_000), "file", content);
        }
        git.run("push", "--quiet", repo.url(), "main");
        blame = repo.path("/blame?path=file");
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void anAnswerThatBreaksOffEndsInAnErrorAndGivesBackItsPlace() throws IOException {
        Repo repo = Repo.create(node);
        String blob = pushLargeBlob(repo);
        try (Wire wire = new Wire(node);
                DirectoryStream<Path> packs =
                        Files.newDirectoryStream(repo.directory().resolve("objects/pack"), "*.pack")) {
            // The node checks the entry's CRC on the first read only, so the second finds the damage at the blob's end.
            wire.send("GET", blob, "Range: bytes=0-0\r\n", new byte[0]).expect(206);
            SilentDamage.flipBit(packs.iterator().next(), 2 << 20, 0);
        }

        try (Socket client = send(head("GET " + blob + " HTTP/1.0", 0))) {
            assertThatThrownBy(client.getInputStream()::readAllBytes).isInstanceOf(SocketException.class);
        }

        await().untilAsserted(() -> repo.get("").statusCode(200));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 100})
    void pipelinedRequestsOfAClientThatLeavesGiveBackTheirPlaces(int missingBytes) throws IOException {
        Repo repo = Repo.create(node);
        String get = "GET " + pushLargeBlob(repo) + " HTTP/1.1";

        try (Socket client = send(head(get, 0) + head(get, missingBytes))) {
            assertThat(client.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 200");
        }

        await().during(Duration.ofSeconds(1)).untilAsserted(() -> repo.get("").statusCode(200));
    }

    @Test
    void aClientThatPipelinesAndNeverReadsIsCutOffWithoutAToken() throws IOException {
        byte[] requests = "GET /peer/none HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
                .repeat(1000)
                .getBytes(UTF_8);

        try (Socket client = send("")) {
            assertThatThrownBy(() -> {
                        for (int i = 0; i < 500; i++) {
                            client.getOutputStream().write(requests);
                        }
                    })
                    .isInstanceOf(SocketException.class);
        }
    }

    @Test
    @NotInProduction("nginx reads the answer for its client")
    void anUnreadAnswerClaimsMemoryUntilItIsRead() throws IOException {
        try (Wire client = new Wire(node)) {
            client.ask(blame);
            await().until(() -> hasBacklogOver(0));

            assertThat(client.answer().expect(200).json()).hasSize(LINES);
            await().until(() -> claimedMebibytes() < 2);
        }
    }

    @Test
    @NotInProduction("nginx reads the answer for its client")
    void unreadAnswersAreBoundedByTheBudgetAndCutOffAfterAMinute() throws IOException {
        List<Wire> stalled = new ArrayList<>();
        try {
            // Together they would be larger than the heap.
            for (int i = 0; i < 16; i++) {
                double before = claimedMebibytes();
                double refused = answers("429");
                Wire client = new Wire(node);
                stalled.add(client);
                client.ask(blame);
                await().until(() -> answers("429") > refused || hasBacklogOver(before));
            }
            stalled.get(stalled.size() - 1).answer().expect(429);

            await().atMost(Duration.ofSeconds(90)).until(() -> claimedMebibytes() < 2);
            assertThatThrownBy(stalled.get(0)::answer).isInstanceOfAny(EOFException.class, SocketException.class);
        } finally {
            stalled.forEach(Wire::close);
        }
    }

    /** Returns the blob's path. The blob is streamed, and is more than a connection's sockets hold. */
    private static String pushLargeBlob(Repo repo) {
        Git git = Git.init(node.token());
        git.commit("large", "large", GitExchange.noise(12 << 20));
        git.run("push", "--quiet", repo.url(), "main");
        return "/api/v1" + repo.path("/blobs/" + git.run("rev-parse", "main:large"));
    }

    private static String head(String requestLine, int bodyBytes) {
        return requestLine + "\r\nHost: 127.0.0.1\r\nAuthorization: Bearer " + node.token() + "\r\nContent-Length: "
                + bodyBytes + "\r\n\r\n";
    }

    private static Socket send(String text) throws IOException {
        Socket client = new Socket(InetAddress.getLoopbackAddress(), node.port());
        client.getOutputStream().write(text.getBytes(UTF_8));
        return client;
    }

    /** Making the answer claims twice its size, so only a smaller claim is its backlog's. */
    private static boolean hasBacklogOver(double mebibytes) {
        double more = claimedMebibytes() - mebibytes;
        return more > 4 && more < 16;
    }

    private static double claimedMebibytes() {
        return node.metric("holdfast_memory_claimed_bytes") / (1 << 20);
    }

    private static double answers(String status) {
        return node.metric("http_server_requests_seconds_count", "status=" + status);
    }
}
