package dev.holdfast.damage.seeded;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Wire;
import dev.holdfast.harness.Wire.Answer;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;

/** HTTP to one repository through one node. A failure is {@link Declined} or a {@link BrokenRule}. Not thread-safe. */
final class RepositoryClient implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    final Node node;
    final long id;
    private final Wire wire;

    RepositoryClient(Node node, long id) {
        this.node = node;
        this.id = id;
        this.wire = new Wire(node, TIMEOUT);
    }

    private interface Request {
        Answer send() throws IOException;
    }

    /** Gives whatever is answered to a GET below the repository. */
    Answer ask(String below) {
        return send(below, () -> wire.call("GET", "/repositories/" + id + below, null));
    }

    Answer get(String below) {
        return successful("GET " + below, ask(below));
    }

    Answer call(String method, String below, Object body) {
        return api(method, "/repositories/" + id + below, body);
    }

    /** For a path that is not below the repository. */
    Answer api(String method, String path, Object body) {
        return successful(method + " " + path, send(path, () -> wire.call(method, path, body)));
    }

    /** Starts a job, such as {@code /verify}, and gives its ID. */
    long start(String below, Map<String, ?> body) {
        return call("POST", below, body).json().get("id").asLong();
    }

    JsonNode job(long jobId) {
        return api("GET", "/jobs/" + jobId, null).json();
    }

    /** Restores a backup as a new repository with one replica. */
    RepositoryClient restore(byte[] backup) {
        String path = "/api/v1/repositories/restore?replication_factor=1&relative_path=" + UUID.randomUUID();
        Answer answer = successful(
                "restoring its backup",
                send(path, () -> wire.send("POST", path, "Content-Type: application/octet-stream\r\n", backup)));
        return new RepositoryClient(node, answer.json().get("id").asLong());
    }

    byte[] backup() {
        return download("/api/v1/repositories/" + id + "/backup", Map.of(), new byte[0]);
    }

    /** One request of Git's protocol. */
    byte[] git(String service, byte[] request) {
        return download(
                "/git/-/" + id + ".git/" + service,
                Map.of("Content-Type", "application/x-" + service + "-request", "Git-Protocol", "version=2"),
                request);
    }

    /** Closes the connection. The next call opens another. */
    @Override
    public void close() {
        wire.close();
    }

    /** {@link Wire} gives only text. With a body this is a POST. */
    private byte[] download(String path, Map<String, String> headers, byte[] body) {
        try {
            HttpURLConnection connection =
                    (HttpURLConnection) URI.create(node.url() + path).toURL().openConnection();
            connection.setReadTimeout((int) TIMEOUT.toMillis());
            connection.setRequestProperty("Authorization", "Bearer " + node.token());
            headers.forEach(connection::setRequestProperty);
            if (body.length > 0) {
                connection.setDoOutput(true);
                // A streamed request is never sent again behind the caller's back.
                connection.setFixedLengthStreamingMode(body.length);
                connection.getOutputStream().write(body);
            }
            int status = connection.getResponseCode();
            try (InputStream in = status == 200 ? connection.getInputStream() : connection.getErrorStream()) {
                byte[] bytes = in == null ? new byte[0] : in.readAllBytes();
                if (status != 200) {
                    throw failure(path, new Answer(status, new String(bytes, StandardCharsets.UTF_8)));
                }
                return bytes;
            }
        } catch (IOException e) {
            throw broken(path, e);
        }
    }

    private static Answer send(String what, Request request) {
        try {
            return request.send();
        } catch (IOException e) {
            throw broken(what, e);
        }
    }

    static Answer successful(String what, Answer answer) {
        if (answer.status() >= 300) {
            throw failure(what, answer);
        }
        return answer;
    }

    /** Git's routes give only a status. A 500 that is {@code internal} fails the test through the node's log. */
    private static RuntimeException failure(String what, Answer answer) {
        String code = answer.text().startsWith("{")
                ? answer.json().path("code").asText()
                : switch (answer.status()) {
                    case 429, 503, 504 -> "unavailable";
                    case 500 -> "corrupt";
                    default -> "";
                };
        return Declined.withCode(code, what + " answered " + answer.status() + " " + answer.text());
    }

    private static RuntimeException broken(String what, IOException e) {
        return e instanceof SocketTimeoutException
                ? new BrokenRule(what + " hangs")
                : Declined.outright(what + " broke the connection: " + e);
    }
}
