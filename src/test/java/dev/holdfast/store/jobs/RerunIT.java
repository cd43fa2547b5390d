package dev.holdfast.store.jobs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A running job is run again after a node is forgotten, and after its own node is killed. Each run hangs until its timeout, and
 * would then back off for an hour. {@link JobQueueTest} has the queue's own rules for running a job again.
 */
@Tag("slow")
class RerunIT {
    @Test
    void aRunningJobRunsAgainAfterANodeIsForgottenAndAfterACrash() {
        try (Node node = Node.on(Stores.fresh())
                .env("HOLDFAST_STORAGE_TIMEOUT", "6s")
                .env("HOLDFAST_RETRY_FIRST_DELAY", "1h")
                .env("HOLDFAST_RETRY_LIMIT", 1)
                .start()) {
            Repo repo = Repo.create(node);
            repo.pushCommits("main", 1);
            long job;
            try (Faults.Fault hang = Faults.hanging(repo)) {
                job = repo.post("/housekeeping", Map.of()).extract().jsonPath().getLong("id");
                awaitRun(node, job, 0);

                wakeJobsThatTimedOut(node);
                awaitRun(node, job, 1);

                askAgain(repo);
                node.kill();
            }
            node.start();
            repo.awaitJob(job, "done");
        }
    }

    private static void askAgain(Repo repo) {
        repo.post("/housekeeping", Map.of()).statusCode(202).body("state", equalTo("running"));
    }

    /** Forgetting a node does that. */
    private static void wakeJobsThatTimedOut(Node node) {
        node.stores().sql("""
                INSERT INTO nodes (name, virtual_storage, disk_id, process_id, heartbeat_at)
                VALUES ('gone', 'default', gen_random_uuid(), gen_random_uuid(), now() - interval '1 day')""");
        node.api().delete("/nodes/gone").statusCode(204);
    }

    private static void awaitRun(Node node, long job, int attemptsUsed) {
        await().atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(20))
                .untilAsserted(() -> assertThat(node.api()
                                .get("/jobs/" + job)
                                .extract()
                                .jsonPath()
                                .getMap("$"))
                        .containsEntry("state", "running")
                        .containsEntry("attempts", attemptsUsed));
    }
}
