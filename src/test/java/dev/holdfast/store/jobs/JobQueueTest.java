package dev.holdfast.store.jobs;

import static dev.holdfast.store.jobs.JobState.DEAD;
import static dev.holdfast.store.jobs.JobState.DONE;
import static dev.holdfast.store.jobs.JobState.PENDING;
import static dev.holdfast.store.jobs.JobState.RUNNING;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Stores;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.config.Environment;
import dev.holdfast.platform.config.OperatorSettings;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.InProcessDatabase;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.store.events.EventsTable;
import dev.holdfast.store.jobs.JobClaims.Claim;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import jakarta.enterprise.inject.Instance;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * The job queue on a real PostgreSQL, with no node. The tests play the runners of two nodes, {@code a} and {@code b}. A job is
 * retried twice, first after an hour. Time passes by moving the jobs' times back.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class JobQueueTest {
    private static final String KIND = "tidy";
    private static final RepositoryId REPOSITORY = new RepositoryId(1);
    private static final RepositoryId OTHER_REPOSITORY = new RepositoryId(2);
    private static final JobKey KEY = new JobKey(KIND, REPOSITORY, null);
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration DAY = Duration.ofDays(1);
    private static final JobBoard.Filter ALL = new JobBoard.Filter(null, null, null, null);

    private final Stores stores = Stores.fresh();
    private final Vertx vertx = Vertx.vertx();
    private final Database database = InProcessDatabase.open(vertx, settings("a"));
    private final RetryPolicy policy = new RetryPolicy(settings("a"), new EventsTable());
    private final JobQueue queue = new JobQueue(policy, settings("a"));
    private final JobClaims a = new JobClaims(database, policy, settings("a"));
    private final JobClaims b = new JobClaims(database, policy, settings("b"));
    private final JobBoard board =
            new JobBoard(database, new JobRunner(noHandlers(), a, policy, new SimpleMeterRegistry(), vertx));

    @BeforeEach
    void emptyTheQueue() {
        await(database.execute("DELETE FROM jobs"));
        await(database.execute("DELETE FROM events"));
        await(database.execute("""
                INSERT INTO nodes (name, virtual_storage, disk_id, process_id, heartbeat_at)
                VALUES ('b', 'default', gen_random_uuid(), gen_random_uuid(), now()) ON CONFLICT DO NOTHING"""));
    }

    @AfterAll
    void closeThePools() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    @Test
    void aKeyHasOneUnfinishedJobHoweverManyAskAtOnce() {
        List<Job> answers = await(Uni.join()
                .all(IntStream.range(0, 20)
                        .mapToObj(i -> queue.enqueue(database, KEY, ZERO))
                        .toList())
                .andFailFast());
        Job job = onlyJob();
        assertThat(answers).extracting(Job::id).containsOnly(job.id());

        await(a.succeed(claim(a)));
        assertThat(onlyJob().state()).isEqualTo(DONE);
        assertThat(enqueue(ZERO).id()).isNotEqualTo(job.id());
    }

    @Test
    void eachPartOfAKeyTellsJobsApartAndANodeClaimsOnlyWhatItMayRun() {
        JobKey onB = new JobKey(KIND, REPOSITORY, "b");
        for (JobKey key : List.of(
                KEY,
                onB,
                new JobKey("other", REPOSITORY, null),
                new JobKey(KIND, OTHER_REPOSITORY, null),
                new JobKey(KIND, REPOSITORY, null, Map.of("full", true)))) {
            await(queue.enqueue(database, key, ZERO));
        }
        assertThat(jobs()).hasSize(5);

        assertThat(await(a.take(Map.of(KIND, 2))))
                .as("as many as there are slots")
                .hasSize(2);
        assertThat(take(a)).hasSize(1);
        assertThat(claim(b).job().node()).isEqualTo("b");
        assertThat(await(board.counts(Caller.ADMIN)))
                .containsExactly(
                        new JobBoard.Count("other", PENDING, null, 1), new JobBoard.Count(KIND, RUNNING, null, 4));
    }

    @Test
    void onlyEnqueueingHurriesAJobThatWaits() {
        await(queue.ensureQueued(database, KEY, HOUR));
        await(queue.ensureQueued(database, KEY, ZERO));
        assertThat(take(a)).isEmpty();

        enqueue(ZERO);
        enqueue(DAY);
        assertThat(take(a)).as("a later request does not put it off").hasSize(1);
    }

    @Test
    void onlyEnqueueingRevivesADeadJob() {
        Job dead = runUntilDead(Cause.TIMEOUT);

        await(queue.ensureQueued(database, KEY, ZERO));
        assertThat(onlyJob()).isEqualTo(dead);

        assertThat(enqueue(ZERO).id()).isEqualTo(dead.id());
        assertThat(claim(a).job().attempts()).isZero();
    }

    @Test
    void aJobThatIsAskedForDuringASuccessfulRunRunsAgain() {
        enqueue(ZERO);
        Claim first = claim(a);
        assertThat(enqueue(ZERO).state()).isEqualTo(RUNNING);
        assertThat(take(b)).as("no second run at the same time").isEmpty();
        await(a.succeed(first));

        Claim second = claim(a);
        await(queue.ensureQueued(database, KEY, ZERO));
        await(a.succeed(second));

        await(a.succeed(claim(a)));
        assertThat(onlyJob().state()).isEqualTo(DONE);
    }

    @Test
    void aJobThatSucceedsAfterAFailureAndIsToRunAgainHasNoReasonAndIsNotForgotten() {
        enqueue(ZERO);
        await(database.execute("UPDATE jobs SET reason = 'timeout', last_error = 'It timed out.'"));
        Claim claim = claim(a);
        enqueue(ZERO);

        await(a.succeed(claim));

        assertThat(onlyJob().reason()).isNull();
        await(queue.withdraw(database, KEY));
        assertThat(onlyJob().state()).isEqualTo(DONE);
    }

    @Test
    void aJobThatIsEnqueuedDuringAFailingRunNeitherBacksOffNorDies() {
        enqueue(ZERO);
        // The third run is its last attempt, after which it begins afresh.
        for (int attemptsUsed : List.of(0, 1, 2, 0)) {
            Claim claim = claim(a);
            assertThat(claim.job().attempts()).isEqualTo(attemptsUsed);
            assertThat(enqueue(ZERO).state()).isEqualTo(RUNNING);
            fail(a, claim, Cause.TIMEOUT);
        }
        assertThat(deathsAnnounced()).isZero();
    }

    @Test
    void aLapsedClaimIsTakenOverAndItsFormerHolderRecordsNothing() {
        enqueue(ZERO);
        Claim lapsed = claim(a);
        pass(JobClaims.TERM);
        await(a.renew(List.of(lapsed)));
        assertThat(take(b)).as("a renewed claim holds").isEmpty();

        pass(JobClaims.TERM);
        Claim taken = claim(b);
        await(a.renew(List.of(lapsed)));
        await(a.succeed(lapsed));
        fail(a, lapsed, Cause.CORRUPT);
        assertThat(onlyJob()).isEqualTo(taken.job());
        assertThat(deathsAnnounced()).isZero();

        await(b.succeed(taken));
        assertThat(onlyJob().state()).isEqualTo(DONE);
    }

    @Test
    void aRunWhoseClaimHasLapsedShowsNoProgressAndPassesNoCheck() {
        enqueue(ZERO);
        JobRun lapsed = claim(a).job().currentRun();
        pass(JobClaims.TERM);
        JobRun current = claim(b).job().currentRun();
        JobProgress progress = new JobProgress("tidying", 1, null);

        assertThat(await(queue.reportProgress(database, current, progress))).isTrue();
        assertThat(await(queue.reportProgress(database, lapsed, new JobProgress("late", 2, null))))
                .isFalse();

        assertThat(onlyJob().progress()).isEqualTo(progress);
        await(queue.requireClaim(database, current));
        assertThatThrownBy(() -> await(queue.requireClaim(database, lapsed))).hasMessageContaining("lost its claim");
    }

    @Test
    void aJobThatIsRefusedDiesAtOnceAndIsKeptForADay() {
        enqueue(ZERO);

        fail(a, claim(a), Cause.REFUSED);
        await(board.trim());

        assertJob(DEAD, 1, Cause.REFUSED);
        assertThat(deathsAnnounced()).isOne();
        pass(DAY);
        await(board.trim());
        assertThat(jobs()).isEmpty();
    }

    @Test
    void aNodeGivesBackOnlyItsOwnClaims() {
        enqueue(ZERO);
        claim(a);

        await(b.giveBack());
        assertThat(take(b)).isEmpty();
        await(a.giveBack());
        assertThat(claim(b).job().attempts()).isZero();
    }

    @Test
    void aFailingJobWaitsTwiceAsLongEachTimeAndThenDies() {
        enqueue(ZERO);
        for (Duration backoff : List.of(HOUR, HOUR.multipliedBy(2))) {
            fail(a, claim(a), Cause.UNAVAILABLE);
            pass(backoff.minusMinutes(1));
            assertThat(take(a)).isEmpty();
            // Jitter adds up to a quarter.
            pass(backoff.dividedBy(4).plusMinutes(1));
        }
        fail(a, claim(a), Cause.UNAVAILABLE);

        assertJob(DEAD, 3, Cause.UNAVAILABLE);
        assertThat(onlyJob().lastError()).isEqualTo("It failed.");
        assertThat(deathsAnnounced()).isOne();
        pass(DAY);
        assertThat(take(a)).isEmpty();
    }

    @Test
    void aRunThatWasOnlyHeldBackUsesNoAttempt() {
        enqueue(ZERO);
        fail(a, claim(a), Cause.LEASE_HELD);

        assertJob(PENDING, 0, Cause.LEASE_HELD);
        pass(Duration.ofSeconds(1));
        assertThat(take(a)).hasSize(1);
    }

    @Test
    void aDeferralIsTheFirstRunAndFurtherDeferralsCostNothing() {
        Job first = defer(Cause.TIMEOUT, true);
        assertJob(PENDING, 1, Cause.TIMEOUT);
        assertThat(take(a)).isEmpty();

        assertThat(defer(Cause.UNAVAILABLE, true)).isEqualTo(first);
    }

    @Test
    void workThatWasOnlyHeldBackEndsALongBackoffAndReturnsItsAttempt() {
        Job waiting = defer(Cause.TIMEOUT, true);
        assertThat(defer(Cause.CIRCUIT_OPEN, true)).isEqualTo(waiting);

        defer(Cause.LEASE_HELD, true);
        assertJob(PENDING, 0, Cause.LEASE_HELD);
        pass(Duration.ofSeconds(1));
        assertThat(take(a)).hasSize(1);
    }

    @Test
    void aJobThatWasAllowedOneAttemptDiesOnceAndIsNotWoken() {
        defer(Cause.TIMEOUT, false);
        defer(Cause.TIMEOUT, false);
        wake(Cause.TIMEOUT, REPOSITORY);

        assertJob(DEAD, 1, Cause.TIMEOUT);
        assertThat(deathsAnnounced()).isOne();
    }

    @Test
    void aDeadJobIsWokenOnlyForItsOwnCauseRepositoryAndNode() {
        Job dead = runUntilDead(Cause.TIMEOUT);
        wake(Cause.UNAVAILABLE, REPOSITORY);
        wake(Cause.TIMEOUT, OTHER_REPOSITORY);
        await(queue.wake(database, Set.of(Cause.TIMEOUT), null, "b"));
        assertThat(onlyJob()).isEqualTo(dead);

        wake(Cause.TIMEOUT, REPOSITORY);
        assertThat(claim(a).job().attempts()).isZero();
    }

    @Test
    void wakingARunningJobCountsIfTheRunFailsForThatCause() {
        enqueue(ZERO);
        Claim first = claim(a);
        wake(Cause.TIMEOUT, REPOSITORY);
        fail(a, first, Cause.TIMEOUT);

        Claim second = claim(a);
        assertThat(second.job().attempts()).isOne();
        wake(Cause.TIMEOUT, REPOSITORY);
        fail(a, second, Cause.UNAVAILABLE);
        assertThat(take(a)).isEmpty();

        wake(Cause.UNAVAILABLE, REPOSITORY);
        assertThat(claim(a).job().attempts()).isEqualTo(2);
    }

    @Test
    void anOperatorCanRetryOnlyADeadJob() {
        long id = runUntilDead(Cause.CORRUPT).id();
        assertThat(await(board.retryAll(Caller.ADMIN, new JobBoard.Filter(null, null, Cause.TIMEOUT, null))))
                .isZero();

        assertThat(await(board.retry(Caller.ADMIN, id)).attempts()).isZero();
        assertThatThrownBy(() -> await(board.retry(Caller.ADMIN, id)))
                .hasMessageContaining("Only a dead job can be retried");
        assertThat(take(a)).hasSize(1);
    }

    @Test
    void anOperatorCanRunEarlyOnlyAJobThatWaitsAfterAFailure() {
        long id = enqueue(DAY).id();
        assertThatThrownBy(() -> await(board.runNow(Caller.ADMIN, id)))
                .hasMessageContaining("Only a job that waits after a failure");
        assertThat(take(a)).isEmpty();

        pass(DAY);
        fail(a, claim(a), Cause.TIMEOUT);
        assertThat(take(a)).isEmpty();
        assertThat(await(board.runNow(Caller.ADMIN, id)).attempts()).isOne();
        assertThat(take(a)).hasSize(1);
        assertThatThrownBy(() -> await(board.runNow(Caller.ADMIN, id))).hasMessageContaining("is running");
    }

    @Test
    void aWithdrawnJobLeavesATraceOnlyIfItHadFailed() {
        await(queue.ensureQueued(database, KEY, HOUR));
        await(queue.withdraw(database, KEY));
        assertThat(jobs()).isEmpty();

        defer(Cause.TIMEOUT, true);
        await(queue.withdraw(database, KEY));
        await(board.trim());
        assertJob(DONE, 1, Cause.TIMEOUT);

        pass(DAY);
        await(board.trim());
        assertThat(jobs()).isEmpty();
    }

    @Test
    void withdrawingARunningJobCancelsOnlyItsNextRun() {
        enqueue(ZERO);
        Claim claim = claim(a);
        enqueue(ZERO);

        await(queue.withdraw(database, KEY));
        assertThat(onlyJob().state()).isEqualTo(RUNNING);
        await(a.succeed(claim));
        assertThat(onlyJob().state()).isEqualTo(DONE);
    }

    @Test
    void abandoningARepositoryEndsEvenItsRunningJobsExceptOneKind() {
        enqueue(ZERO);
        Claim claim = claim(a);
        await(queue.enqueue(database, new JobKey("removal", REPOSITORY, null), ZERO));
        await(queue.enqueue(database, new JobKey(KIND, OTHER_REPOSITORY, null), ZERO));

        await(queue.abandon(database, REPOSITORY, "removal"));
        fail(a, claim, Cause.TIMEOUT);

        assertThat(jobs()).extracting(Job::state).containsExactly(DONE, PENDING, PENDING);
        assertThat(jobs().get(0).lastError()).isEqualTo("The repository was deleted.");
    }

    private Job enqueue(Duration delay) {
        return await(queue.enqueue(database, KEY, delay));
    }

    private Job defer(Cause cause, boolean mayRetry) {
        return await(database.transaction(
                transaction -> queue.defer(transaction, KEY, cause.because("It failed."), mayRetry)));
    }

    private void wake(Cause cause, RepositoryId repository) {
        await(queue.wake(database, Set.of(cause), repository, null));
    }

    private static List<Claim> take(JobClaims node) {
        return await(node.take(Map.of(KIND, 10)));
    }

    /** Claims the one job that must be due. */
    private static Claim claim(JobClaims node) {
        List<Claim> claims = take(node);
        assertThat(claims).as("due jobs").hasSize(1);
        return claims.get(0);
    }

    private void fail(JobClaims node, Claim claim, Cause cause) {
        await(node.fail(
                claim, policy.after(cause.because("It failed."), claim.job().attempts(), true)));
    }

    private Job runUntilDead(Cause cause) {
        enqueue(ZERO);
        for (int run = 0; run < 3 && onlyJob().state() != DEAD; run++) {
            fail(a, claim(a), cause);
            pass(DAY);
        }
        assertThat(onlyJob().state()).isEqualTo(DEAD);
        return onlyJob();
    }

    private void pass(Duration time) {
        await(database.execute(
                "UPDATE jobs SET run_at = run_at - $1::float8 * interval '1 second'", Sql.seconds(time)));
    }

    private List<Job> jobs() {
        return await(board.list(Caller.ADMIN, ALL, 0, 100));
    }

    private Job onlyJob() {
        List<Job> jobs = jobs();
        assertThat(jobs).hasSize(1);
        return jobs.get(0);
    }

    private void assertJob(JobState state, int attempts, Cause reason) {
        assertThat(onlyJob())
                .extracting(Job::state, Job::attempts, Job::reason)
                .containsExactly(state, attempts, reason);
    }

    private long deathsAnnounced() {
        return await(database.one("SELECT count(*) FROM events WHERE type = 'job_dead'", row -> row.getLong(0)));
    }

    private Settings settings(String node) {
        Map<String, String> variables =
                Map.of("HOLDFAST_NODE_NAME", node, "HOLDFAST_RETRY_LIMIT", "2", "HOLDFAST_RETRY_FIRST_DELAY", "1h");
        return OperatorSettings.from(new Environment(variables))
                .complete(new Secret(stores.databaseUrl()), Secret.random());
    }

    /** The board needs a runner to poke. That runner is never started, so it never asks CDI for handlers, and claims nothing. */
    @SuppressWarnings("unchecked")
    private static Instance<JobHandler> noHandlers() {
        return (Instance<JobHandler>) Proxy.newProxyInstance(
                Instance.class.getClassLoader(), new Class<?>[] {Instance.class}, (proxy, method, arguments) -> {
                    throw new AssertionError("The runner was started");
                });
    }

    private static <T> T await(Uni<T> step) {
        return step.await().atMost(Duration.ofSeconds(30));
    }
}
