package dev.holdfast.feature.authoring;

import static dev.holdfast.feature.authoring.Author.putBlob;
import static dev.holdfast.feature.authoring.Author.refused;
import static dev.holdfast.feature.authoring.Author.request;
import static dev.holdfast.feature.authoring.Author.sha;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.RawHttp;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectInserter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NewBlobIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final Author author = new Author(repo);

    @AfterEach
    void disconnect() {
        author.close();
    }

    @Test
    void theBodyIsStoredAsItIsWhateverItsContentType() {
        for (String type : List.of(
                "application/json",
                "application/x-www-form-urlencoded",
                "multipart/form-data; boundary=x",
                "text/plain; charset=utf-16",
                "nonsense")) {
            String content = "a=%zz&\r\n" + type;
            Wire.Answer answer = author.postBytes("/blobs", "Content-Type: " + type + "\r\n", content.getBytes(UTF_8));

            assertThat(sha(answer)).isEqualTo(idOf(content.getBytes(UTF_8)));
            assertThat(answer.headers()).containsEntry("location", "/api/v1" + repo.path("/blobs/" + sha(answer)));
            assertThat(author.get("/blobs/" + sha(answer)).text()).isEqualTo(content);
        }
        assertThat(sha(author.postBytes("/blobs", "", new byte[0]))).isEqualTo(idOf(new byte[0]));
        refused(author.postBytes("/blobs", "Content-Encoding: gzip\r\n", new byte[0]), 400, "Content-Encoding");
    }

    @Test
    void aFileTooLargeForACommitIsSentInChunksAndNamedByItsSha() throws IOException {
        byte[] content = "0123456789".repeat(600_000).getBytes(UTF_8);
        try (Socket socket = beginUpload("Transfer-Encoding: chunked\r\nConnection: close")) {
            socket.getOutputStream().write((Integer.toHexString(content.length) + "\r\n").getBytes(UTF_8));
            socket.getOutputStream().write(content);
            socket.getOutputStream().write("\r\n0\r\n\r\n".getBytes(UTF_8));
            assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
                    .startsWith("HTTP/1.1 201")
                    .contains(idOf(content));
        }

        author.commit(putBlob("large", idOf(content)));
        assertThat(Git.cloneOf(repo.url(), node.token()).directory().resolve("large"))
                .hasBinaryContent(content);
    }

    @Test
    void uploadsWorkForAClientThatAsksForHttp2() throws IOException, InterruptedException {
        HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_2).build();
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(node.url() + "/api/v1" + repo.path("/blobs")))
                .header("Authorization", "Bearer " + node.token());
        for (int size : List.of(0, 1, 2, 3, 2 << 20)) {
            HttpResponse<String> answer = client.send(
                    request.POST(HttpRequest.BodyPublishers.ofByteArray(new byte[size]))
                            .build(),
                    HttpResponse.BodyHandlers.ofString());

            assertThat(answer.version()).isEqualTo(HttpClient.Version.HTTP_1_1);
            assertThat(answer.body()).contains(idOf(new byte[size]));
        }
    }

    @Test
    void anUploadThatIsNeverUsedIsPrunedAfterTheGracePeriod() {
        String unused = sha(author.postBytes("/blobs", "", "unused".getBytes(UTF_8)));
        assertThat(node.stores()
                        .value(
                                Boolean.class,
                                "SELECT housekeep_at IS NOT NULL FROM repositories WHERE id = ?",
                                repo.id()))
                .isTrue();

        repo.prune(3600);
        author.get("/blobs/" + unused).expect(200);
        repo.prune(0);
        author.get("/blobs/" + unused).expect(404);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Content-Length: 1000", "Transfer-Encoding: chunked"})
    void anUploadThatIsCutOffLeavesNothing(String framing) throws IOException {
        Path replica = repo.directory();
        try (Socket socket = beginUpload(framing)) {
            socket.getOutputStream().write("4\r\nhalf\r\n".getBytes(UTF_8));
            await().pollInterval(Duration.ofMillis(10))
                    .ignoreExceptions()
                    .until(() -> !filesBelow(replica.resolve("holdfast-tmp")).isEmpty());
        }

        await().pollInterval(Duration.ofMillis(10))
                .ignoreExceptions()
                .until(() -> filesBelow(replica.resolve("holdfast-tmp")).isEmpty());
        assertThat(filesBelow(replica.resolve("objects/pack"))).isEmpty();
    }

    @Test
    void aFileOverTheLimitIsRefusedBeforeItIsSent() {
        assertThat(RawHttp.send(
                        node,
                        "POST /api/v1" + repo.path("/blobs"),
                        "Authorization: Bearer " + node.token(),
                        "Content-Length: " + (1L << 31)))
                .startsWith("HTTP/1.1 413")
                .contains("too_large");
    }

    @Test
    void anIdempotencyKeyComparesTheSha() {
        String key = "Idempotency-Key: " + UUID.randomUUID() + "\r\n";
        String first = sha(author.postBytes("/blobs", key, new byte[] {1}));

        assertThat(sha(author.postBytes("/blobs", key, new byte[] {1}))).isEqualTo(first);
        assertThat(author.postBytes("/blobs", key, new byte[] {2}).expect(409).text())
                .contains("idempotency_key_reused");
    }

    private Socket beginUpload(String headers) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), node.port());
        socket.setSoTimeout(30_000);
        socket.getOutputStream()
                .write("POST /api/v1%s HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n"
                        .formatted(repo.path("/blobs"), node.token(), headers)
                        .getBytes(UTF_8));
        return socket;
    }

    private static List<Path> filesBelow(Path directory) throws IOException {
        try (Stream<Path> all = Files.walk(directory)) {
            return all.filter(Files::isRegularFile).toList();
        }
    }

    private static String idOf(byte[] content) {
        try (ObjectInserter formatter = new ObjectInserter.Formatter()) {
            return formatter.idFor(Constants.OBJ_BLOB, content).name();
        }
    }
}
