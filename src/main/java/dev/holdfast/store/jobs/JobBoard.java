package dev.holdfast.store.jobs;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The job queue as an operator uses it: lists, counts and retries of dead jobs. It also deletes old finished jobs. */
@Singleton
public class JobBoard {
    private static final Duration KEEP_DONE = Duration.ofDays(1);
    private static final String MATCHES = """
            ($1::text IS NULL OR state = $1) AND ($2::text IS NULL OR kind = $2) AND ($3::text IS NULL OR reason = $3)
            AND ($4::bigint IS NULL OR repository_id = $4) AND ($5::bigint[] IS NULL OR repository_id = ANY($5))""";
    private static final String REVIVE =
            "UPDATE jobs SET state = 'pending', attempts = 0, run_at = now(), enqueued_at = now() WHERE state = 'dead' AND ";

    private final Database database;
    private final JobRunner runner;

    JobBoard(Database database, JobRunner runner) {
        this.database = database;
        this.runner = runner;
    }

    /** A checked selection of jobs. A null field matches everything. */
    public record Filter(
            @Nullable JobState state,
            @Nullable String kind,
            @Nullable Cause reason,
            @Nullable RepositoryId repositoryId) {
        private @Nullable Object[] arguments(Caller caller, Object... more) {
            String stateLabel = state == null ? null : state.label();
            String reasonLabel = reason == null ? null : reason.label();
            Stream<Object> own = Stream.of(stateLabel, kind, reasonLabel, repositoryId, caller.visibleIds());
            return Stream.concat(own, Stream.of(more)).toArray();
        }
    }

    /** How many unfinished jobs of one kind are in one state for one reason. */
    public record Count(
            String kind, JobState state, @Nullable Cause reason, long count) {}

    public Uni<List<Job>> list(Caller caller, Filter filter, long afterId, int limit) {
        String query = Job.SELECT + "WHERE " + MATCHES + " AND id > $6 ORDER BY id LIMIT $7";
        return database.list(query, Job::from, filter.arguments(caller, afterId, limit));
    }

    public Uni<Job> get(Caller caller, long id) {
        return database.first(Job.SELECT + "WHERE id = $1", Job::from, id)
                .map(found -> found.filter(job -> caller.sees(job.repositoryId()))
                        .orElseThrow(() -> ErrorCode.NOT_FOUND.because(
                                "There is no job " + id + ". Finished jobs are kept for a day.")));
    }

    /** The unfinished job, dead or alive, whose key differs from this one in at most one argument. */
    public Uni<Optional<Job>> unfinishedLike(JobKey key, String ignoredArgument) {
        String query = Job.SELECT + """
                WHERE state <> 'done' AND repository_id = $1 AND kind = $2 AND node IS NOT DISTINCT FROM $3
                  AND arguments - $5::text = $4::jsonb - $5::text
                ORDER BY id LIMIT 1""";
        JsonObject arguments = new JsonObject(key.arguments());
        return database.first(query, Job::from, key.repositoryId(), key.kind(), key.node(), arguments, ignoredArgument);
    }

    public Uni<Job> retry(Caller caller, long id) {
        return get(caller, id)
                .chain(job -> database.first(REVIVE + "id = $1 " + Job.RETURNING, Job::from, id)
                        .map(revived -> revived.orElseThrow(() -> ErrorCode.INVALID_STATE.because(
                                "Job " + id + " is " + job.state().label() + ". Only a dead job can be retried."))))
                .invoke(runner::poll);
    }

    /** Ends the wait of a job that has failed. A job that only waits for its time, such as a removal, is left alone. */
    public Uni<Job> runNow(Caller caller, long id) {
        String statement =
                "UPDATE jobs SET run_at = least(run_at, now()) WHERE id = $1 AND state = 'pending' AND reason IS NOT NULL ";
        return get(caller, id)
                .chain(job -> database.first(statement + Job.RETURNING, Job::from, id)
                        .map(due -> due.orElseThrow(() -> ErrorCode.INVALID_STATE.because("Job " + id + " is "
                                + job.state().label() + ". Only a job that waits after a failure can be run early."))))
                .invoke(runner::poll);
    }

    public Uni<Integer> retryAll(Caller caller, Filter filter) {
        return database.update(REVIVE + MATCHES, filter.arguments(caller)).invoke(runner::poll);
    }

    /** A job that was refused counts as finished. Whoever asked for it has made a mistake, which is no reason to alert an operator. */
    public Uni<List<Count>> counts(Caller caller) {
        return database.list("""
                SELECT kind, state, reason, count(*) FROM jobs
                WHERE state <> 'done' AND NOT (state = 'dead' AND reason = 'refused')
                  AND ($1::bigint[] IS NULL OR repository_id = ANY($1))
                GROUP BY 1, 2, 3 ORDER BY 1, 2, 3""", JobBoard::count, (Object) caller.visibleIds());
    }

    /** A job that was refused counts as finished, because no repair will bring it back. */
    public Uni<Void> trim() {
        return database.execute("""
                DELETE FROM jobs WHERE id IN (
                  SELECT id FROM jobs
                  WHERE (state = 'done' OR (state = 'dead' AND reason = 'refused')) AND run_at < now() - $1::float8 * interval '1 second'
                  LIMIT 100000 FOR UPDATE SKIP LOCKED)""", Sql.seconds(KEEP_DONE));
    }

    private static Count count(Row row) {
        return new Count(row.getString("kind"), Job.stateOf(row), Job.reasonOf(row), row.getLong("count"));
    }
}
