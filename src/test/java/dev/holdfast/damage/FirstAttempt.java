package dev.holdfast.damage;

import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Repo;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Gives a job as it stands once it has failed for the first time, or is done. Giving way to other work is no failure. */
final class FirstAttempt {
    private FirstAttempt() {}

    /** Asks for a run with no grace period. */
    static Map<String, Object> ofHousekeeping(Repo repo) {
        long id = repo.post("/housekeeping", Map.of("grace_seconds", 0))
                .statusCode(202)
                .extract()
                .jsonPath()
                .getLong("id");
        return awaitOutcome(
                () -> repo.node().api().get("/jobs/" + id).extract().jsonPath().getMap("$"));
    }

    /** The job that the cluster starts by itself for the repository's one new replica. */
    static Map<String, Object> ofReplication(Repo repo) {
        return awaitOutcome(() -> repo.node().api().list("/jobs?kind=replication&repository_id={}", repo.id()).stream()
                .findFirst()
                .orElse(Map.of()));
    }

    private static Map<String, Object> awaitOutcome(Callable<Map<String, Object>> job) {
        return await().atMost(Duration.ofMinutes(2)).until(job, FirstAttempt::hasAnOutcome);
    }

    private static boolean hasAnOutcome(Map<String, Object> job) {
        return "done".equals(job.get("state"))
                || (job.get("reason") instanceof String why
                        && !List.of("lease_held", "contended").contains(why));
    }
}
