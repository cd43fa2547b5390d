package dev.holdfast.feature.keeparound;

import static dev.holdfast.feature.keeparound.Calls.commit;
import static dev.holdfast.feature.keeparound.Calls.generation;
import static dev.holdfast.feature.keeparound.Calls.job;
import static dev.holdfast.feature.keeparound.Calls.lands;
import static dev.holdfast.feature.keeparound.Calls.makeDue;
import static dev.holdfast.feature.keeparound.Calls.mode;
import static dev.holdfast.feature.keeparound.Calls.outcomes;
import static dev.holdfast.feature.keeparound.Calls.pending;
import static dev.holdfast.feature.keeparound.Calls.pin;
import static dev.holdfast.feature.keeparound.Calls.reported;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;

import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Pins across restarts, and the causes that take small limits. The first retry is an hour away, so whatever lands here was
 * woken by a recovery.
 */
@Tag("slow")
class RestartsIT {
    private static final String EXHAUSTED = "Keep-around waits for a storage that is overloaded or full";
    private static final String CIRCUIT_CHANGES = "holdfast_storage_circuit_changes_total";

    private static Node node;

    private final Repo repo = Repo.create(node);
    private final List<String> shas = repo.pushCommits("main", 10);
    private final String sha = shas.get(0);

    @BeforeAll
    static void start() {
        node = Node.on(Stores.fresh())
                .env("HOLDFAST_RETRY_FIRST_DELAY", "1h")
                .env("HOLDFAST_STORAGE_TIMEOUT", "1m")
                .env("HOLDFAST_STORAGE_MAX_CALLS", 2)
                .start();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void pinsOutliveAFullDiskAndAKillWithOneJob() {
        Repo quiet = Repo.create(node);
        List<String> theirs = quiet.pushCommits("main", 2);
        node.env("HOLDFAST_MIN_FREE_SPACE", "1000TiB").restart();

        long job = pending(repo.pin("a", sha), "resource_exhausted");
        reported(repo, sha, EXHAUSTED, "resource_exhausted");
        assertThat(job(node, job).getInt("attempts")).isEqualTo(1);
        shas.forEach(each -> repo.pin("b", each).statusCode(202).body("results.job_id", contains((int) job)));
        assertThat(node.metric(CIRCUIT_CHANGES, "state=open")).isPositive();

        node.kill();
        node.env("HOLDFAST_MIN_FREE_SPACE", null).start();

        shas.forEach(each -> lands(repo, each, job));
        assertThat(node.api().list("/jobs?kind=keep_around&repository_id=" + repo.id()))
                .hasSize(1);
        assertThat(generation(repo)).isEqualTo(2);
        assertThat(node.metric("holdfast_keep_around_created_total", "source=test"))
                .isEqualTo(10);
        // This replica was closed cleanly, so it needs no convergence when its directory is back.
        aWriteThatGetsThroughWakesTheJob(quiet, theirs);
    }

    @Test
    void aJobClaimedByANodeThatDiedIsClaimedAgainWhenTheClaimLapses() {
        mode(repo, "paused");
        long job = pending(repo.pin("a", sha), "paused");
        node.stores().sql("""
                UPDATE jobs SET state = 'running', claim = gen_random_uuid(), claimed_by = 'departed', run_at = now() + interval '1 hour'
                WHERE id = ?""", job);
        mode(repo, "retry");
        node.stores().sql("UPDATE jobs SET run_at = now() WHERE id = ?", job);
        lands(repo, sha, job);
    }

    @Test
    void ourOwnBulkheadRefusesWithoutOpeningTheCircuit() {
        Repo stuck = Repo.create(node);
        String theirs = commit(stuck);
        double opened = node.metric(CIRCUIT_CHANGES);
        List<CompletableFuture<?>> reads = new ArrayList<>();
        long job;
        try (Faults.Fault hang = Faults.hanging(stuck)) {
            await().until(() -> {
                reads.add(CompletableFuture.runAsync(
                        () -> stuck.get("/commits/" + theirs), task -> new Thread(task).start()));
                return repo.get("/commits/" + sha).extract().statusCode() == 429;
            });
            job = pending(repo.pin("a", sha), "resource_exhausted");
            shas.forEach(each -> pending(repo.pin("a", each), "resource_exhausted"));
            reported(repo, sha, EXHAUSTED, "resource_exhausted");
            assertThat(job(node, job).getInt("attempts")).isEqualTo(1);
            assertThat(node.metric(CIRCUIT_CHANGES)).isEqualTo(opened);
        }
        reads.forEach(CompletableFuture::join);
        makeDue(node, job, 1);
        lands(repo, sha, job);
    }

    @Test
    void aWriteThatEndsAfterItsRequestDoesNotBringBackAReleasedPin() {
        Faults.during(Faults.hanging(repo), () -> {
            pending(repo.pin("a", sha), "timeout");
            repo.release("a");
        });

        // It queues behind the late write.
        outcomes(repo.pin("b", shas.get(1)), "written");

        repo.get("/pins/" + sha).statusCode(404);
    }

    @Test
    void newPinsShareTheJobAndUseNoneOfItsAttempts() {
        Faults.during(Faults.movedAway(repo.directory()), () -> {
            long job = pending(repo.pin("a", sha), "unavailable");
            Map<String, Object> before = job(node, job).getMap("$");

            shas.forEach(each ->
                    assertThat(pending(repo.pin("b", each), "unavailable")).isEqualTo(job));

            assertThat(before)
                    .containsEntry("attempts", 1)
                    .isEqualTo(job(node, job).getMap("$"));
        });
    }

    @Test
    void aPinThatOnlyMetTheLeaseDoesNotWaitOutItsJobsBackoff() {
        Repo fork = Repo.create(node);
        String theirs = commit(fork);
        Faults.during(Faults.movedAway(fork.directory()), () -> {
            long job = pending(pin(repo, theirs, Map.of("from_repository_id", fork.id())), "unavailable");

            Faults.during(Faults.leaseTaken(repo), () -> pending(repo.pin("a", sha), "lease_held"));

            repo.awaitPin(sha, "kept");
            await().untilAsserted(() -> assertThat(job(node, job).getMap("$"))
                    .containsEntry("state", "pending")
                    .containsEntry("reason", "unavailable")
                    .containsEntry("attempts", 1));
        });
    }

    private static void aWriteThatGetsThroughWakesTheJob(Repo repo, List<String> shas) {
        long job;
        try (Faults.Fault gone = Faults.movedAway(repo.directory())) {
            job = pending(repo.pin("a", shas.get(0)), "unavailable");
            await().until(() -> !node.api()
                    .list("/jobs?kind=replication&reason=unavailable&repository_id=" + repo.id())
                    .isEmpty());
        }
        outcomes(repo.pin("a", shas.get(1)), "written");
        lands(repo, shas.get(0), job);
    }
}
