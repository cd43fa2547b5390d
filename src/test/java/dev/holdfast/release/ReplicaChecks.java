package dev.holdfast.release;

import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasSize;

import dev.holdfast.harness.Repo;
import java.util.Map;

/** Asks whether a repository's replicas are all there and sound. */
final class ReplicaChecks {
    private ReplicaChecks() {}

    static void awaitCurrent(Repo repo, int count) {
        await().untilAsserted(() -> repo.get("/replicas")
                .body("$", hasSize(count))
                .body("every { it.current && it.voting && it.healthy }", equalTo(true)));
    }

    /** The job is done only when every replica has passed. */
    static void verify(Repo repo) {
        long job = repo.post("/verify", Map.of())
                .statusCode(202)
                .extract()
                .jsonPath()
                .getLong("id");
        repo.awaitJob(job, "done");
    }
}
