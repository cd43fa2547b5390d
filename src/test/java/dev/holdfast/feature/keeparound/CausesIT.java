package dev.holdfast.feature.keeparound;

import static dev.holdfast.feature.keeparound.Calls.NO_SUCH_COMMIT;
import static dev.holdfast.feature.keeparound.Calls.UNWRITTEN;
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
import static dev.holdfast.feature.keeparound.Calls.unwritten;
import static dev.holdfast.harness.Api.problem;
import static dev.holdfast.harness.Faults.during;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.notNullValue;

import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Each row of the table of causes, really produced. Those that need other settings are in {@link RestartsIT}. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class CausesIT {
    /** For the test that uses up its causes' log lines. */
    private static final int LAST = Integer.MAX_VALUE;

    private static final String CIRCUIT_CHANGES = "holdfast_storage_circuit_changes_total";

    private static Proxy postgres;
    private static Proxy redis;
    private static Node node;

    private final Repo repo = Repo.create(node);
    private final List<String> shas = repo.pushCommits("main", 12);
    private final String sha = shas.get(0);

    @BeforeAll
    static void start() {
        Stores stores = Stores.fresh();
        postgres = Proxy.to(stores.databaseUrl());
        redis = Proxy.to(stores.redisUrl());
        node = Node.on(stores)
                .env("HOLDFAST_DATABASE_URL", postgres.url())
                .env("HOLDFAST_REDIS_URL", redis.url())
                .env("HOLDFAST_STORAGE_TIMEOUT", "3s")
                .env("HOLDFAST_CIRCUIT_OPEN_FOR", "1s")
                .env("HOLDFAST_RETRY_FIRST_DELAY", "200ms")
                .start();
    }

    @AfterAll
    static void stop() {
        node.close();
        postgres.close();
        redis.close();
    }

    @Test
    @Order(1)
    void aDirectoryThatIsGoneIsUnavailableAndLeavesItsNeighboursAlone() {
        Repo neighbour = Repo.create(node);
        String theirs = commit(neighbour);
        long job;
        try (Faults.Fault gone = Faults.movedAway(repo.directory())) {
            job = pending(repo.pin("a", sha), "unavailable");
            shas.subList(1, 9)
                    .forEach(more -> assertThat(pending(repo.pin("a", more), "unavailable"))
                            .isEqualTo(job));
            pending(repo.pin("a", NO_SUCH_COMMIT), "unavailable");
            reported(repo, sha, "Keep-around waits for a storage that is unavailable", "unavailable");
            outcomes(neighbour.pin("a", theirs), "written");
            assertThat(node.metric(CIRCUIT_CHANGES)).isZero();
            await().until(() -> job(node, job).getInt("attempts") > 1);
        }
        lands(repo, sha, job);
        repo.awaitPin(NO_SUCH_COMMIT, "missing");
        assertThat(node.log()).contains("retry found no such commit: reason=commit_missing repository_id=" + repo.id());
    }

    @Test
    @Order(2)
    void aStorageThatHangsIsATimeoutAndDoesNotOpenTheCircuit() {
        long job;
        try (Faults.Fault hang = Faults.hanging(repo)) {
            job = pending(repo.pin("a", sha), "timeout");
            assertThat(job(node, job).getInt("attempts")).isPositive();
            reported(repo, sha, "Keep-around timed out, and its outcome is unknown", "timeout");
            assertThat(node.metric("holdfast_storage_failures_total", "cause=timeout"))
                    .isPositive();
        }
        lands(repo, sha, job);
        assertThat(node.metric(CIRCUIT_CHANGES)).isZero();
    }

    @Test
    void aHeldLeaseIsWaitedForBrieflyAndUsesNoAttempt() {
        long job;
        try (Faults.Fault lease = Faults.leaseTaken(repo)) {
            double failures = node.metric("holdfast_storage_failures_total");
            job = pending(repo.pin("a", sha), "lease_held");
            reported(repo, sha, "Keep-around was not tried, as another writer has the lease", "lease_held");
            retriedForFree(job, "lease_held");
            assertThat(node.metric("holdfast_storage_failures_total")).isEqualTo(failures);
            assertThat(generation(repo)).isEqualTo(1);
            assertThat(node.stores().<String>redis(client -> client.get("holdfast:lease:repository:" + repo.id())))
                    .isEqualTo("another writer");
        }
        lands(repo, sha, job);
    }

    @Test
    void aPushWaitsBrieflyForTheLease() {
        double held = node.metric("holdfast_lease_attempts_total", "result=held");
        CompletableFuture<String> push;
        try (Faults.Fault lease = Faults.leaseTaken(repo)) {
            push = CompletableFuture.supplyAsync(() -> commit(repo));
            await().until(() -> node.metric("holdfast_lease_attempts_total", "result=held") > held);
        }
        String pushed = push.join();
        assertThat(repo.refs()).containsValue(pushed);
    }

    @Test
    void withoutRedisPinsWaitAndReadsAndRenamesGoOn() {
        long job;
        node.stores().awaitNoLeases();
        try (Faults.Fault outage = Faults.cut(redis)) {
            job = pending(repo.pin("a", sha), "lease_unavailable");
            reported(repo, sha, "Keep-around waits for Redis", "lease_unavailable");
            repo.patch(Map.of("relative_path", "renamed/" + repo.id())).statusCode(200);
            assertThat(repo.canFetch(shas.get(11))).isTrue();
            node.management().get("/q/health/ready").statusCode(200);
            makeDue(node, job, 0);
            retriedForFree(job, "lease_unavailable");
        }
        lands(repo, sha, job);
    }

    @Test
    void pausingTheInstallationOverridesEveryRepositoryAndForgetsNothing() {
        mode(repo, "retry");
        outcomes(repo.pin("released", shas.get(1)), "written");
        long job;
        try (Faults.Fault pause = globalMode("paused")) {
            job = pending(repo.pin("a", sha), "paused");
            reported(repo, sha, "Keep-around is paused", "paused");
            repo.release("released");
            makeDue(node, job, 0);
            retriedForFree(job, "paused");
            assertThat(generation(repo)).isEqualTo(2);
            await().until(() -> node.metric("holdfast_keep_around_oldest_pending_seconds") > 0);
            await().until(() -> node.metric("holdfast_jobs", "kind=keep_around", "state=pending") == 1);
        }
        lands(repo, sha, job);
        repo.get("/pins").body("sha", contains(sha));
    }

    @Test
    void onceHoldsForRepositoriesWithNoModeOfTheirOwn() {
        Repo retrying = Repo.create(node);
        String theirs = commit(retrying);
        mode(retrying, "retry");
        long job;
        try (Faults.Fault once = globalMode("once");
                Faults.Fault gone = Faults.movedAway(repo.directory());
                Faults.Fault goneToo = Faults.movedAway(retrying.directory())) {
            unwritten(repo.pin("a", sha), "failed", "unavailable");
            job = pending(retrying.pin("a", theirs), "unavailable");
        }
        lands(retrying, theirs, job);
        repo.get("/pins/" + sha).body("state", equalTo("dead"));
    }

    @Test
    void aPackWithDamagedContentIsCorruptUntilItIsRepaired() {
        corrupt(bytes -> {
            Arrays.fill(bytes, 12, bytes.length - 20, (byte) 0);
            return bytes;
        });
    }

    @Test
    void aTruncatedPackIsCorruptUntilItIsRepaired() {
        corrupt(bytes -> Arrays.copyOf(bytes, bytes.length / 2));
    }

    @Test
    void whatIsMissingIsSaidSoAndNotRetried() {
        outcomes(repo.pin("a", NO_SUCH_COMMIT), "commit_missing");
        outcomes(new Repo(node, 999_999).pin("a", sha), "repository_missing");

        assertThat(node.log())
                .contains("no such commit: reason=commit_missing repository_id=%d source=\"test\" shas=%s"
                        .formatted(repo.id(), NO_SUCH_COMMIT))
                .contains("no such repository: reason=repository_missing repository_id=999999 source=\"test\" shas="
                        + sha);
        assertThat(node.metric("holdfast_keep_around_outcomes_total", "outcome=commit_missing"))
                .isEqualTo(1);
        assertThat(node.metric("holdfast_keep_around_outcomes_total", "outcome=repository_missing"))
                .isEqualTo(1);
        assertThat(node.api().list("/jobs?kind=keep_around&repository_id=" + repo.id()))
                .isEmpty();
        assertThat(node.api().list(repo.path("/pins"))).isEmpty();
    }

    @Test
    @Order(LAST - 2)
    void sourcesAreCountedUpToACap() {
        String source = "a \"quoted\" \\ source";
        outcomes(pin(repo, sha, Map.of("source", source)), "written");
        outcomes(pin(repo, sha, Map.of("source", source)), "already_kept");
        String label = "source=a \\\"quoted\\\" \\\\ source";
        assertThat(node.metric("holdfast_keep_around_requested_total", label)).isEqualTo(2);
        assertThat(node.metric("holdfast_keep_around_created_total", label)).isEqualTo(1);

        IntStream.range(0, 55).forEach(i -> outcomes(pin(repo, sha, Map.of("source", "source-" + i)), "already_kept"));

        assertThat(node.metric("holdfast_keep_around_requested_total", "source=source-54"))
                .isZero();
        assertThat(node.metric("holdfast_keep_around_requested_total", "source=other"))
                .isEqualTo(7);
    }

    @Test
    @Order(LAST - 1)
    void aDiskThatIsGoneOpensTheCircuitUntilItIsBack() {
        Repo bystander = Repo.create(node);
        String theirs = commit(bystander);
        long job;
        try (Faults.Fault gone = Faults.movedAway(node.dataDir().resolve("repositories"))) {
            await().pollInterval(Duration.ofMillis(10))
                    .untilAsserted(() -> pending(repo.pin("a", sha), "circuit_open"));
            reported(repo, sha, "Keep-around was held back by an open circuit", "circuit_open");
            job = meetOpenCircuit(bystander, theirs);
            await().until(() -> node.metric(CIRCUIT_CHANGES, "state=half_open") > 0);
            IntStream.range(0, 40)
                    .forEach(i -> repo.pin("a", shas.toArray(String[]::new)).statusCode(202));

            assertThat(node.log().lines().filter(line -> line.contains("reason=circuit_open")))
                    .hasSizeBetween(1, 20);
            assertThat(node.log().lines().filter(line -> line.contains("circuit to the node local is open")))
                    .hasSize(1);
            assertThat(node.metric(UNWRITTEN)).isGreaterThan(480);
        }
        lands(bystander, theirs, job);
        shas.forEach(each -> repo.awaitPin(each, "kept"));
        assertThat(node.metric("holdfast_storage_circuit", "state=closed")).isEqualTo(1);
        assertThat(node.log()).contains("The circuit to the node local is closed");
    }

    @Test
    @Order(LAST)
    void aPinThatCannotBeStoredIsNeverAccepted() {
        during(
                Faults.cut(postgres),
                () -> problem(repo.pin("a", sha), 503, "unavailable").header("Retry-After", notNullValue()));

        await().untilAsserted(() -> repo.get("/pins").statusCode(200).body("$", empty()));
        await().untilAsserted(() -> repo.pin("a", sha).statusCode(200));
    }

    /** Gives a job that has met nothing but the open circuit. A trial call may come between, so it may take several tries. */
    private static long meetOpenCircuit(Repo repo, String sha) {
        AtomicLong job = new AtomicLong();
        await().untilAsserted(() -> {
            repo.release("a");
            job.set(pending(repo.pin("a", sha), "circuit_open"));
            assertThat(job(node, job.get()).getInt("attempts")).isZero();
        });
        return job.get();
    }

    private long fence() {
        return node.stores().value(Long.class, "SELECT fence FROM repositories WHERE id = ?", repo.id());
    }

    private void corrupt(UnaryOperator<byte[]> damage) {
        long job;
        long fence = fence();
        try (Faults.Fault damaged = Faults.damagedPacks(repo, damage)) {
            job = unwritten(repo.pin("a", sha), "failed", "corrupt");
            reported(repo, sha, "Keep-around failed on a corrupt repository", "corrupt");
            assertThat(fence()).isGreaterThan(fence);
            assertThat(job(node, job).getMap("$"))
                    .containsEntry("state", "dead")
                    .containsEntry("reason", "corrupt");
            repo.get("/pins/" + sha).body("state", equalTo("dead"));
            unwritten(repo.pin("a", NO_SUCH_COMMIT), "failed", "corrupt");
            // A salvage that is under way would set the good pack aside in place of the damaged one.
            await().untilAsserted(() -> repo.get("/losses").body("size()", equalTo(1)));
        }
        lands(repo, sha, job);
        assertThat(repo.canFetch(sha)).isTrue();
    }

    private static void retriedForFree(long job, String reason) {
        await().until(() -> node.metric("holdfast_job_runs_total", "kind=keep_around", "outcome=" + reason) > 0);
        await().untilAsserted(() -> assertThat(job(node, job).getMap("$"))
                .containsEntry("state", "pending")
                .containsEntry("reason", reason)
                .containsEntry("attempts", 0));
    }

    private static Faults.Fault globalMode(String mode) {
        node.api().patch("/settings", Map.of("keep_around_mode", mode)).statusCode(200);
        node.api().get("/settings").body("keep_around_mode", equalTo(mode));
        return () -> node.api()
                .patch("/settings", Map.of("keep_around_mode", "retry"))
                .statusCode(200);
    }
}
