package dev.holdfast.feature.keeparound;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.path.json.JsonPath;
import io.restassured.response.ValidatableResponse;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** What the keep-around tests ask and expect again and again. */
final class Calls {
    static final String NO_SUCH_COMMIT = "1234567890".repeat(4);
    static final String UNWRITTEN = "holdfast_keep_around_unwritten_total";

    private Calls() {}

    static String commit(Repo repo) {
        return repo.pushCommits("b" + UUID.randomUUID(), 1).get(0);
    }

    /** A request with these fields beside the repository and the SHA. */
    static ValidatableResponse pin(Repo repo, String sha, Map<String, ?> fields) {
        Map<String, Object> body =
                new HashMap<>(Map.of("repositories", List.of(Map.of("id", repo.id())), "shas", List.of(sha)));
        body.putAll(fields);
        return repo.node().api().post("/keep-around", body);
    }

    static void outcomes(ValidatableResponse reply, String... outcomes) {
        reply.statusCode(200).body("results.outcome", contains(outcomes)).body("unwritten_shas", equalTo(List.of()));
    }

    /** Expects one unwritten pin, and gives its job. */
    static long unwritten(ValidatableResponse reply, String outcome, String reason) {
        JsonPath json = reply.statusCode(202)
                .body("results.outcome", contains(outcome))
                .body("results.reason", contains(reason))
                .extract()
                .jsonPath();
        assertThat(json.getList("unwritten_shas")).isEqualTo(json.getList("results.sha"));
        return json.getLong("results[0].job_id");
    }

    static long pending(ValidatableResponse reply, String reason) {
        return unwritten(reply, "pending", reason);
    }

    static JsonPath job(Node node, long id) {
        return node.api().get("/jobs/" + id).statusCode(200).extract().jsonPath();
    }

    /** Stands in for the days that a job's back-off would take. */
    static void makeDue(Node node, long job, int attemptsUsed) {
        await().until(() -> !node.stores()
                .sql(
                        "UPDATE jobs SET attempts = ?, run_at = now() WHERE id = ? AND state = 'pending' RETURNING id",
                        attemptsUsed,
                        job)
                .isEmpty());
    }

    static void mode(Repo repo, String mode) {
        repo.patch(Collections.singletonMap("keep_around_mode", mode)).statusCode(200);
    }

    static int generation(Repo repo) {
        return repo.get("").extract().path("generation");
    }

    /** Expects the line and the count that report one unwritten pin of this repository. */
    static void reported(Repo repo, String sha, String headline, String reason) {
        assertThat(repo.node().log())
                .contains("%s: reason=%s repository_id=%d source=\"test\" shas=%s"
                        .formatted(headline, reason, repo.id(), sha));
        assertThat(repo.node().metric(UNWRITTEN, "reason=" + reason)).isPositive();
    }

    static void lands(Repo repo, String sha, long job) {
        repo.awaitPin(sha, "kept");
        repo.awaitJob(job, "done");
    }
}
