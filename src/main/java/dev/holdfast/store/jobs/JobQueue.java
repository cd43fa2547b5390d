package dev.holdfast.store.jobs;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;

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

/** Puts jobs on the queue and takes them off, each time in the transaction that gives cause to. */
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

    /** Has the job run within {@code delay}, even if it is backing off, dead, or running now, however that run ends. */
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

    /** When somebody last asked for the job: by enqueueing it, or by retrying it when it was dead. */
    public Uni<Instant> enqueuedAt(Sql sql, Job job) {
        return sql.one(
                "SELECT enqueued_at FROM jobs WHERE id = $1",
                row -> row.getOffsetDateTime(0).toInstant(),
                job.id());
    }

    /** Makes sure that a run yet to begin covers this moment, without hurrying a job that waits or reviving a dead one. */
    public Uni<Void> cover(Sql transaction, JobKey key, Duration delay) {
        return transaction.execute(
                INSERT
                        + "SET again_at = excluded.run_at WHERE job.state = 'running' AND coalesce(job.again_at > excluded.run_at, true)",
                arguments(key, Sql.seconds(delay), RequestId.current()));
    }

    /**
     * Records that the work was tried outside the queue and failed. For a new or dead job that is its first run. One
     * that is already being retried loses no attempt.
     */
    public Uni<Job> defer(Sql transaction, JobKey key, Problem problem, boolean mayRetry) {
        RetryDecision decision = retryPolicy.after(problem, 0, mayRetry);
        return cover(transaction, key, decision.delay())
                .chain(() -> transaction.one(Job.SELECT + "WHERE " + KEY, Job::from, arguments(key)))
                .chain(job -> takesSetback(job, decision)
                        ? setBack(transaction, job, decision)
                        : hurry(transaction, job, decision));
    }

    /** The work was done outside the queue. A job that nobody was told of leaves no trace. */
    public Uni<Void> withdraw(Sql transaction, JobKey key) {
        return transaction.execute("""
                WITH unseen AS (DELETE FROM jobs WHERE %1$s AND state = 'pending' AND reason IS NULL RETURNING id)
                UPDATE jobs SET state  = CASE state WHEN 'running' THEN state ELSE 'done' END,
                                run_at = CASE state WHEN 'running' THEN run_at ELSE now() END,
                                again_at = NULL, hurry_at = NULL
                WHERE %1$s AND id NOT IN (SELECT id FROM unseen)""".formatted(KEY), arguments(key));
    }

    /** Ends the unfinished jobs of a repository that is being deleted, but for one kind. */
    public Uni<Void> abandon(Sql transaction, RepositoryId repositoryId, String exceptKind) {
        return transaction.execute("""
                UPDATE jobs SET state = 'done', run_at = now(), claim = NULL, last_error = 'The repository was deleted.'
                WHERE repository_id = $1 AND state <> 'done' AND kind <> $2""", repositoryId, exceptKind);
    }

    /**
     * Runs at once the jobs that waited or died for one of the causes, and those that run now if they come to fail for one.
     * A job that died because it was allowed only one attempt stays dead.
     *
     * @param repositoryId only this repository's, or null
     * @param node only those of repositories with a replica on this node, or null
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

    private static boolean takesSetback(Job job, RetryDecision decision) {
        boolean beingRetried = job.state() == JobState.PENDING && job.attempts() > 0;
        return job.state() != JobState.RUNNING && (decision.dead() || !beingRetried);
    }

    /**
     * Work that was only held back must not wait out a long back-off. The job runs early, and is given an attempt back so
     * that the early run costs it none. An open circuit needs no such run: the job is woken when it closes.
     */
    private Uni<Job> hurry(Sql transaction, Job job, RetryDecision decision) {
        if (RetryDecision.usesAttempt(decision.cause()) || decision.cause() == Cause.CIRCUIT_OPEN) {
            return just(job);
        }
        if (job.state() == JobState.RUNNING) {
            return transaction
                    .execute(
                            "UPDATE jobs SET hurry_at = least(hurry_at, now() + $2::float8 * interval '1 second') WHERE id = $1",
                            job.id(),
                            Sql.seconds(decision.delay()))
                    .replaceWith(job);
        }
        Cause reason = job.reason();
        if (reason == null || !RetryDecision.usesAttempt(reason)) {
            return just(job);
        }
        return setBack(
                transaction,
                job,
                new RetryDecision(decision.cause(), decision.error(), job.attempts() - 1, false, decision.delay()));
    }

    private Uni<Job> setBack(Sql transaction, Job job, RetryDecision decision) {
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
                .call(now -> job.state() == JobState.DEAD ? done() : retryPolicy.announceIfDead(transaction, now));
    }

    private static @Nullable Object[] arguments(JobKey key, @Nullable Object... more) {
        return Stream.concat(
                        Stream.of(key.kind(), key.repositoryId(), key.node(), new JsonObject(key.arguments())),
                        Stream.of(more))
                .toArray();
    }
}
