package dev.holdfast.feature.imports;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import com.sun.net.httpserver.HttpExchange;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.path.json.JsonPath;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** An import that a node has accepted. */
record StartedImport(long jobId, Repo repo) {
    static final String PATH = "/repositories/import";

    /** A request for a name of its own. {@code more} is further fields, each followed by its value. */
    static Map<String, Object> request(String url, Object... more) {
        Map<String, Object> body = new HashMap<>(Map.of("relative_path", "imported/" + UUID.randomUUID(), "url", url));
        for (int field = 0; field < more.length; field += 2) {
            body.put((String) more[field], more[field + 1]);
        }
        return body;
    }

    static StartedImport start(Node node, String url, Object... more) {
        JsonPath job = node.api()
                .post(PATH, request(url, more))
                .statusCode(202)
                .extract()
                .jsonPath();
        return new StartedImport(job.getLong("id"), new Repo(node, job.getLong("repository_id")));
    }

    /** Has a source answer in Git's place. The body has one character for each byte. */
    static boolean answer(HttpExchange exchange, int status, String type, String body) throws IOException {
        try (exchange) {
            exchange.getRequestBody().readAllBytes();
            exchange.getResponseHeaders().add("Content-Type", type);
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(body.getBytes(ISO_8859_1));
        }
        return true;
    }

    static String packet(String data) {
        return "%04x%s".formatted(data.length() + 4, data);
    }

    StartedImport via(Node other) {
        return new StartedImport(jobId, repo.via(other));
    }

    ValidatableResponse job() {
        return repo.node().api().get("/jobs/" + jobId);
    }

    Repo awaitDone() {
        awaitEnd("done");
        return repo;
    }

    /** Expects that the job dies of its first failure, and that there is no repository. */
    void awaitRefusal(String why) {
        awaitEnd("dead");
        job().body("last_error", containsString(why))
                .body("reason", equalTo("refused"))
                .body("attempts", equalTo(1));
        repo.get("").statusCode(404);
        assertThat(repo.node().api().get("/jobs/counts").extract().asString()).doesNotContain("refused");
    }

    /** As {@link #awaitDone}, but cuts each back-off short. */
    Repo hurryUntilDone() {
        String hurry = "UPDATE jobs SET run_at = now() WHERE id = ? AND state = 'pending'";
        await().atMost(Duration.ofMinutes(1)).until(() -> {
            repo.node().stores().sql(hurry, jobId);
            return List.of("done", "dead").contains(job().extract().<String>path("state"));
        });
        return awaitDone();
    }

    void retry() {
        repo.node().api().post("/jobs/" + jobId + "/retry").statusCode(200);
    }

    private void awaitEnd(String state) {
        Map<String, Object> job = await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(25))
                .until(
                        () -> job().extract().jsonPath().<String, Object>getMap("$"),
                        now -> List.of("done", "dead").contains(now.get("state")));
        assertThat(job).containsEntry("state", state);
    }
}
