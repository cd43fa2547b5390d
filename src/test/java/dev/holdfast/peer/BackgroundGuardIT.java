package dev.holdfast.peer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Jobs on a node's own disk pass that node's guard. No client calls the disk here, so only background work can open the circuit. */
@Tag("slow")
class BackgroundGuardIT {
    @Test
    void aDiskThatIsGoneHoldsJobsBackUntilItIsBack() {
        try (Node node = Node.on(Stores.fresh())
                .env("HOLDFAST_CIRCUIT_OPEN_FOR", "1s")
                .env("HOLDFAST_RETRY_FIRST_DELAY", "200ms")
                .start()) {
            List<Repo> repos = Stream.generate(() -> Repo.create(node)).limit(9).toList();
            Repo deleted = repos.get(0);
            Path directory = deleted.directory();
            node.api().delete(deleted.path("")).statusCode(204);
            await().until(() -> !node.stores()
                    .sql("SELECT FROM jobs WHERE kind = 'removal' AND state = 'pending' AND run_at > now()")
                    .isEmpty());

            Faults.during(Faults.movedAway(node.dataDir().resolve("repositories")), () -> {
                enqueueForEachReplica(node, "replication");
                await().until(() -> node.metric("holdfast_storage_circuit_changes_total", "state=open") > 0);

                enqueueForEachReplica(node, "compaction");
                node.stores().sql("UPDATE tombstones SET remove_at = now()");
                node.stores().sql("UPDATE jobs SET run_at = now() WHERE kind = 'removal' AND state = 'pending'");
                for (String kind : List.of("replication", "compaction", "removal")) {
                    await().until(() ->
                            node.metric("holdfast_job_runs_total", "kind=" + kind, "outcome=circuit_open") > 0);
                }
            });

            await().until(() ->
                    node.stores().sql("SELECT FROM jobs WHERE state <> 'done'").isEmpty());
            assertThat(directory).doesNotExist();
            assertThat(node.metric("holdfast_replica_damage_total")).isZero();
        }
    }

    private static void enqueueForEachReplica(Node node, String kind) {
        node.stores().sql("""
                INSERT INTO jobs (kind, repository_id, node, arguments, state, run_at)
                SELECT ?, repository_id, node, '{}', 'pending', now() FROM replicas ON CONFLICT DO NOTHING""", kind);
    }
}
