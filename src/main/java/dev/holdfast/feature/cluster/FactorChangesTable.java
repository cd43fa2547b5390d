package dev.holdfast.feature.cluster;

import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobProgress;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/** The {@code factor_changes} table: the requests to change the replication factor of many repositories, and how far each has come. */
@Singleton
class FactorChangesTable {
    /** A request that has yet to reach the selected repositories above {@code afterId}, up to {@code lastId}. */
    record FactorChange(long jobId, int factor, RepositorySelection selection, long afterId, long lastId) {}

    /** Stores a request for the repositories that exist now. */
    Uni<Void> add(Sql transaction, Job job, int factor, RepositorySelection selection) {
        return transaction.execute("""
                INSERT INTO factor_changes (virtual_storage, prefix, repository_ids, job_id, replication_factor, last_id, total)
                SELECT $1::text, $2::text, $3::bigint[], $4, $5, coalesce(max(id), 0), count(*) FROM repositories WHERE
                """ + selection.condition(), selection.arguments(job.id(), factor));
    }

    /** Locks the oldest unfinished request, unless it came after the job's own. */
    Uni<Optional<FactorChange>> lockOldest(Sql transaction, Job job) {
        return transaction.first("""
                SELECT job_id, replication_factor, virtual_storage, prefix, repository_ids, after_id, last_id FROM factor_changes
                WHERE job_id <= $1 AND after_id < last_id ORDER BY job_id LIMIT 1 FOR UPDATE""", FactorChangesTable::from, job.id());
    }

    /** The IDs of the repositories that the request comes to next, in order. */
    Uni<List<Long>> next(Sql sql, FactorChange change, int limit) {
        RepositorySelection selection = change.selection();
        return sql.list(
                "SELECT id FROM repositories WHERE id > $4 AND id <= $5 AND " + selection.condition()
                        + " ORDER BY id LIMIT $6",
                row -> row.getLong(0),
                selection.arguments(change.afterId(), change.lastId(), limit));
    }

    /** Records that {@code count} more repositories are done, up to an ID. Deletes and renames may have changed the total by the end. */
    Uni<Void> advance(Sql transaction, FactorChange change, long toId, int count) {
        return transaction.execute("""
                UPDATE factor_changes SET after_id = $2, done = done + $3,
                  total = CASE WHEN $2 = last_id THEN done + $3 ELSE greatest(total, done + $3) END
                WHERE job_id = $1""", change.jobId(), toId, (long) count);
    }

    Uni<JobProgress> progress(Sql sql, Job job) {
        return sql.one(
                "SELECT done, total FROM factor_changes WHERE job_id = $1",
                row -> new JobProgress("changing repositories", row.getLong("done"), row.getLong("total")),
                job.id());
    }

    private static FactorChange from(Row row) {
        Long[] ids = row.getArrayOfLongs("repository_ids");
        return new FactorChange(
                row.getLong("job_id"),
                row.getInteger("replication_factor"),
                new RepositorySelection(
                        row.getString("virtual_storage"), row.getString("prefix"), ids == null ? null : List.of(ids)),
                row.getLong("after_id"),
                row.getLong("last_id"));
    }
}
