package dev.holdfast.feature.migrations.state;

import static dev.holdfast.feature.migrations.state.MigrationRowMapper.bindKey;
import static java.util.Objects.requireNonNull;

import dev.holdfast.feature.migrations.rules.KeysetSql.KeyRange;
import dev.holdfast.feature.migrations.rules.KeysetSql.Slice;
import dev.holdfast.feature.migrations.state.MigrationBatch.BatchState;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The statements on the table {@code migration_batches}. A worker uses them only through its {@link StepClaim}. */
public final class BatchStore {
    /** A batch that is not done. It is {@code due} if it may run now. */
    public record UnfinishedBatch(MigrationBatch batch, boolean due) {}

    private static final String COLUMNS = """
            id, pass, state, after_key, through_key, done_through, rows_total, rows_done, rows_changed, attempts,
            last_error, split_from, finished_at""";

    private BatchStore() {}

    static Uni<List<MigrationBatch>> list(
            Sql sql, long migrationId, @Nullable BatchState state, long afterId, int limit) {
        String query = """
                SELECT %s FROM migration_batches WHERE migration_id = $1 AND id > $2 AND ($3::text IS NULL OR state = $3)
                ORDER BY id LIMIT $4
                """.formatted(COLUMNS);
        String label = state == null ? null : state.label();
        return sql.list(query, BatchStore::read, migrationId, afterId, label, (long) limit);
    }

    static Uni<List<UnfinishedBatch>> unfinished(Sql sql, long migrationId) {
        return sql.list(
                """
                SELECT %s, state = 'pending' AND run_at <= now() AS due FROM migration_batches
                WHERE migration_id = $1 AND state <> 'done' ORDER BY id
                """.formatted(COLUMNS), row -> new UnfinishedBatch(read(row), row.getBoolean("due")), migrationId);
    }

    static Uni<Void> add(Sql sql, long migrationId, int pass, KeyRange range, long rows) {
        return sql.execute("""
                INSERT INTO migration_batches (migration_id, pass, after_key, through_key, rows_total)
                VALUES ($1, $2, $3, $4, $5)
                """, migrationId, pass, bindKey(range.after()), bindKey(range.through()), rows);
    }

    static Uni<MigrationBatch> advance(Sql sql, long id, Slice work, boolean done) {
        return sql.one(
                """
                UPDATE migration_batches SET done_through = coalesce($2, done_through), rows_done = rows_done + $3,
                  rows_changed = rows_changed + $4, state = CASE WHEN $5 THEN 'done' ELSE state END,
                  finished_at = CASE WHEN $5 THEN now() END
                WHERE id = $1 RETURNING %s
                """.formatted(COLUMNS), BatchStore::read, id, bindKey(work.last()), work.rows(), work.changed(), done);
    }

    /** Stores a failed attempt. If {@code retryIn} is null, that attempt was the last. */
    static Uni<Void> recordFailure(Sql sql, long id, String error, @Nullable Duration retryIn) {
        return sql.execute("""
                UPDATE migration_batches SET attempts = attempts + 1, last_error = $2,
                  state = CASE WHEN $3::float8 IS NULL THEN 'failed' ELSE state END,
                  run_at = now() + coalesce($3, 0) * interval '1 second'
                WHERE id = $1
                """, id, error, retryIn == null ? null : Sql.seconds(retryIn));
    }

    /**
     * Splits a batch. It keeps what it has done and the {@code front} of its remaining rows, and a new batch gets the
     * others.
     */
    static Uni<Void> split(Sql sql, long id, Slice front) {
        return sql.execute("""
                WITH upper_part AS (
                  INSERT INTO migration_batches (migration_id, pass, after_key, through_key, rows_total, split_from)
                  SELECT migration_id, pass, $2, through_key, greatest(rows_total - rows_done - $3, 0), id
                  FROM migration_batches WHERE id = $1)
                UPDATE migration_batches SET through_key = $2, rows_total = rows_done + $3, attempts = 0 WHERE id = $1
                """, id, bindKey(front.last()), front.rows());
    }

    /** Gives every unfinished batch of the migration a full set of attempts. */
    static Uni<Void> resetAttempts(Sql sql, long migrationId) {
        return sql.execute("""
                UPDATE migration_batches SET state = 'pending', attempts = 0, run_at = now()
                WHERE migration_id = $1 AND state <> 'done'
                """, migrationId);
    }

    private static MigrationBatch read(Row row) {
        return new MigrationBatch(
                row.getLong("id"),
                row.getInteger("pass"),
                Input.constant("state", row.getString("state"), BatchState.class),
                MigrationRowMapper.key(row, "after_key"),
                requireNonNull(MigrationRowMapper.key(row, "through_key")),
                MigrationRowMapper.key(row, "done_through"),
                row.getLong("rows_total"),
                row.getLong("rows_done"),
                row.getLong("rows_changed"),
                row.getInteger("attempts"),
                row.getString("last_error"),
                row.getLong("split_from"),
                Sql.instant(row, "finished_at"));
    }
}
