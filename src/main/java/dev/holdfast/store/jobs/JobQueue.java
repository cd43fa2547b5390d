package dev.holdfast.store.jobs;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RequestId;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The job queue as features use it. A job is added or withdrawn in the same transaction as the change that calls for it.
 *
 * <p>A run may have read its input before a new request arrived. So a running job remembers requests in three columns: {@code again_at}
 * is when to run again if the run succeeds, {@code hurry_at} is when to run again if it fails, and {@code woken_for} lists the causes of
 * failure after which to run again at once.
 */
@Singleton
public class JobQueue {
    private static final String KEY =
            "kind = $1 AND repository_id = $2 AND coalesce(node, '') = coalesce($3, '') AND arguments = $4 AND state <> 'done'";
    private static final String INSERT = """
            INSERT INTO jobs AS job (kind, repository_id, node, arguments, state, run_at, request_id)
            VALUES ($1, $2, $3, $4, 'pending', now() + $5::float8 * interval '1 second', $6)
            ON CONFLICT (repository_id, kind, coalesce(node, ''), arguments) WHERE state <> 'done' DO UPDATE
            """;

    private final RetryPolicy retryPolicy;
    private final int retryLimit;

    JobQueue(RetryPolicy retryPolicy, Settings settings) {
        this.retryPolicy = retryPolicy;
        this.retryLimit = settings.retries().limit();
    }

    /** Makes the job run within {@code delay}, even if it is backing off or dead. A running job runs again, however its run ends. */
    public Uni<Job> enqueue(Sql transaction, JobKey key, Duration delay) {
        return transaction.one(
                INSERT + """
                        SET state    = CASE job.state WHEN 'dead' THEN 'pending' ELSE job.state END,
                            attempts = CASE job.state WHEN 'dead' THEN 0 ELSE job.attempts END,
                            run_at   = CASE job.state WHEN 'running' THEN job.run_at WHEN 'dead' THEN excluded.run_at
                                                      ELSE least(job.run_at, excluded.run_at) END,
                            again_at = CASE job.state WHEN 'running' THEN least(job.again_at, excluded.run_at) END,
                            hurry_at = CASE job.state WHEN 'running' THEN least(job.hurry_at, excluded.run_at) END,
                            enqueued_at = now(), request_id = coalesce(excluded.request_id, job.request_id)
                        """ + Job.RETURNING, Job::from, arguments(key, Sql.seconds(delay), RequestId.current()));
    }

    /** When somebody last asked for the job, either by enqueueing it or by retrying it when it was dead. */
    public Uni<Instant> enqueuedAt(Sql sql, Job job) {
        String query = "SELECT enqueued_at FROM jobs WHERE id = $1";
        return sql.one(query, row -> row.getOffsetDateTime(0).toInstant(), job.id());
    }

    /** Shows how far a running job has come. */
    public Uni<Void> reportProgress(Sql sql, Job job, JobProgress progress) {
        return reportProgress(sql, job.currentRun(), progress).replaceWithVoid();
    }

    /** Shows how far a run has come, and tells whether it still has its claim. If not, nothing is shown. */
    public Uni<Boolean> reportProgress(Sql sql, JobRun run, JobProgress progress) {
        String statement = "UPDATE jobs SET progress = $3 WHERE id = $1 AND claim = $2";
        return sql.update(statement, run.jobId(), run.claim(), progress.toJson())
                .map(rows -> rows > 0);
    }

    /** Fails unless the run still has its claim. No other run can begin until the transaction ends. */
    public Uni<Void> requireClaim(Sql transaction, JobRun run) {
        String query = "SELECT id FROM jobs WHERE id = $1 AND claim = $2 FOR NO KEY UPDATE";
        return transaction
                .first(query, row -> row.getLong(0), run.jobId(), run.claim())
                .chain(held -> failIf(held.isEmpty(), JobRun::lapsed));
    }

    /** Makes sure that the job has a run still to come. Unlike {@link #enqueue}, this neither hurries a job nor revives a dead one. */
    public Uni<Void> ensureQueued(Sql transaction, JobKey key, Duration delay) {
        return transaction.execute(
                INSERT
                        + "SET again_at = excluded.run_at WHERE job.state = 'running' AND coalesce(job.again_at > excluded.run_at, true)",
                arguments(key, Sql.seconds(delay), RequestId.current()));
    }

    /**
     * Records that the work was tried outside the queue, and failed. For a new or dead job, that failure counts as the first run. A job
     * that is already being retried loses no attempt.
     */
    public Uni<Job> defer(Sql transaction, JobKey key, Problem problem, boolean mayRetry) {
        RetryDecision decision = retryPolicy.after(problem, 0, mayRetry);
        return ensureQueued(transaction, key, decision.delay())
                .chain(() -> transaction.one(Job.SELECT + "WHERE " + KEY, Job::from, arguments(key)))
                .chain(job -> countsAsFailedRun(job, decision)
                        ? recordFailure(transaction, job, decision)
                        : hurry(transaction, job, decision));
    }

    /** Ends a job whose work was done outside the queue. A job that never failed is deleted, since no client was told of it. */
    public Uni<Void> withdraw(Sql transaction, JobKey key) {
        return transaction.execute("""
                WITH unseen AS (DELETE FROM jobs WHERE %1$s AND state = 'pending' AND last_error IS NULL RETURNING id)
                UPDATE jobs SET state  = CASE state WHEN 'running' THEN state ELSE 'done' END,
                                run_at = CASE state WHEN 'running' THEN run_at ELSE now() END,
                                again_at = NULL, hurry_at = NULL
                WHERE %1$s AND id NOT IN (SELECT id FROM unseen)""".formatted(KEY), arguments(key));
    }

    /** Ends the unfinished jobs of a repository that is being deleted, except those of one kind. */
    public Uni<Void> abandon(Sql transaction, RepositoryId repositoryId, String exceptKind) {
        return transaction.execute("""
                UPDATE jobs SET state = 'done', run_at = now(), claim = NULL, last_error = 'The repository was deleted.'
                WHERE repository_id = $1 AND state <> 'done' AND kind <> $2""", repositoryId, exceptKind);
    }

    /**
     * Makes due the jobs that wait or died for one of the causes. A running job is due again at once if it fails for one of them. A job
     * that died because it was allowed only one attempt stays dead.
     *
     * @param repositoryId wakes only this repository's jobs, unless null
     * @param node wakes only this node's jobs and those of repositories with a replica on it, unless null
     */
    public Uni<Void> wake(Sql sql, Set<Cause> causes, @Nullable RepositoryId repositoryId, @Nullable String node) {
        return sql.execute("""
                UPDATE jobs SET state     = CASE state WHEN 'running' THEN state ELSE 'pending' END,
                                run_at    = CASE state WHEN 'running' THEN run_at ELSE now() END,
                                attempts  = CASE state WHEN 'dead' THEN 0 ELSE attempts END,
                                woken_for = CASE state WHEN 'running' THEN ARRAY(SELECT DISTINCT unnest(woken_for || $1::text[])) END
                WHERE id IN (
                  SELECT id FROM jobs
                  WHERE state <> 'done'
                    AND (state = 'running' OR (reason = ANY($1) AND (state = 'pending' OR attempts > $4 OR reason = 'corrupt')))
                    AND ($2::bigint IS NULL OR repository_id = $2)
                    AND ($3::text IS NULL OR node = $3
                         OR EXISTS (SELECT FROM replicas WHERE repository_id = jobs.repository_id AND node = $3))
                  FOR UPDATE SKIP LOCKED)""", Sql.texts(causes, Cause::label), repositoryId, node, retryLimit);
    }

    private static boolean countsAsFailedRun(Job job, RetryDecision decision) {
        boolean beingRetried = job.state() == JobState.PENDING && job.attempts() > 0;
        return job.state() != JobState.RUNNING && (decision.dead() || !beingRetried);
    }

    /**
     * Shortens a long back-off when the new work was only held back, as by a busy lease. The job gets an attempt back, so the early run
     * costs it nothing. An open circuit needs no early run, because the job is woken when the circuit closes.
     */
    private Uni<Job> hurry(Sql transaction, Job job, RetryDecision decision) {
        if (RetryDecision.usesAttempt(decision.cause()) || decision.cause() == Cause.CIRCUIT_OPEN) {
            return just(job);
        }
        if (job.state() == JobState.RUNNING) {
            String statement =
                    "UPDATE jobs SET hurry_at = least(hurry_at, now() + $2::float8 * interval '1 second') WHERE id = $1";
            return transaction
                    .execute(statement, job.id(), Sql.seconds(decision.delay()))
                    .replaceWith(job);
        }
        Cause reason = job.reason();
        if (reason == null || !RetryDecision.usesAttempt(reason)) {
            return just(job);
        }
        RetryDecision sooner =
                new RetryDecision(decision.cause(), decision.error(), job.attempts() - 1, false, decision.delay());
        return recordFailure(transaction, job, sooner);
    }

    private Uni<Job> recordFailure(Sql transaction, Job job, RetryDecision decision) {
        return transaction
                .one(
                        """
                        UPDATE jobs SET state = $2, attempts = $3, reason = $4, last_error = $5,
                                        run_at = CASE WHEN state = 'pending' AND reason = $4 THEN run_at
                                                      ELSE now() + $6::float8 * interval '1 second' END
                        WHERE id = $1
                        """ + Job.RETURNING,
                        Job::from,
                        job.id(),
                        decision.state().label(),
                        decision.attempts(),
                        decision.cause().label(),
                        decision.error(),
                        Sql.seconds(decision.delay()))
                .call(updated ->
                        when(job.state() != JobState.DEAD, () -> retryPolicy.announceIfDead(transaction, updated)));
    }

    private static @Nullable Object[] arguments(JobKey key, @Nullable Object... more) {
        Stream<Object> own = Stream.of(key.kind(), key.repositoryId(), key.node(), new JsonObject(key.arguments()));
        return Stream.concat(own, Stream.of(more)).toArray();
    }
}
