package dev.holdfast.feature.authoring;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** A client that commits to one repository through the API. Not thread-safe. */
public final class Author implements AutoCloseable {
    public static final Map<String, String> ADA =
            Map.of("name", "Ada", "email", "ada@example.invalid", "date", "2024-05-06T07:08:09+05:30");

    private static final ObjectMapper JSON = new ObjectMapper();

    private final Repo repo;
    private final Wire wire;

    public Author(Repo repo) {
        this.repo = repo;
        this.wire = new Wire(repo.node());
    }

    public static Map<String, ?> put(String path, String content) {
        return Map.of("action", "put", "path", path, "content", content);
    }

    static Map<String, ?> putBlob(String path, String sha) {
        return Map.of("action", "put", "path", path, "blob_sha", sha);
    }

    static Map<String, ?> move(String from, String path) {
        return Map.of("action", "move", "from", from, "path", path);
    }

    static Map<String, ?> delete(String path) {
        return Map.of("action", "delete", "path", path);
    }

    /** A copy of the fields with one more, or one changed. */
    public static Map<String, ?> with(Map<String, ?> fields, String name, Object value) {
        Map<String, Object> more = new HashMap<>(fields);
        more.put(name, value);
        return more;
    }

    /** The request for a commit to the default branch. */
    public static Map<String, ?> request(Object... actions) {
        return Map.of("message", "Change", "author", ADA, "actions", List.of(actions));
    }

    static String sha(Wire.Answer created) {
        return created.expect(201).json().get("sha").asText();
    }

    /** Expects a problem that names the field, and gives its detail. */
    static String refused(Wire.Answer answer, int status, String field) {
        JsonNode problem = answer.expect(status).json();
        assertThat(problem.path("field").asText()).as(answer.text()).isEqualTo(field);
        return problem.get("detail").asText();
    }

    /** Runs one client for each number below {@code count}, all at once. */
    static <T> List<T> atOnce(Repo repo, int count, BiFunction<Author, Integer, T> client) {
        List<CompletableFuture<T>> clients = IntStream.range(0, count)
                .mapToObj(number -> CompletableFuture.supplyAsync(
                        () -> {
                            try (Author author = new Author(repo)) {
                                return client.apply(author, number);
                            }
                        },
                        task -> new Thread(task).start()))
                .toList();
        return clients.stream().map(CompletableFuture::join).toList();
    }

    public String commit(Object... actions) {
        return sha(send(request(actions)));
    }

    public Wire.Answer send(Object request) {
        return post("/commits", request);
    }

    Wire.Answer post(String below, Object body) {
        return Unchecked.get(() -> wire.call("POST", repo.path(below), body));
    }

    Wire.Answer postOnce(String below, String key, Object body) {
        return Unchecked.get(() -> postBytes(below, "Idempotency-Key: " + key + "\r\n", JSON.writeValueAsBytes(body)));
    }

    Wire.Answer postBytes(String below, String headers, byte[] body) {
        return Unchecked.get(() -> wire.send("POST", "/api/v1" + repo.path(below), headers, body));
    }

    Wire.Answer get(String below) {
        return Unchecked.get(() -> wire.call("GET", repo.path(below), null));
    }

    String tip(String branch) {
        return get("/commits/" + branch).expect(200).json().get("sha").asText();
    }

    @Override
    public void close() {
        wire.close();
    }
}
