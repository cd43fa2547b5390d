package dev.holdfast.feature.migrations.state;

import static dev.holdfast.feature.migrations.state.MigrationRowMapper.bindKey;

import dev.holdfast.feature.migrations.postgres.TargetHealth.HealthReport;
import dev.holdfast.feature.migrations.rules.KeysetSql.KeyRange;
import dev.holdfast.feature.migrations.rules.KeysetSql.Slice;
import dev.holdfast.feature.migrations.state.BatchStore.UnfinishedBatch;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One node's exclusive right to run one step of a migration. The claim expires unless it is renewed.
 *
 * <p>Every write through this class is conditional on the claim's token. So a node that has lost its claim stores
 * nothing, however long it was frozen, and gets a {@link StepStoppedException}. Every write also reads the migration's
 * row back, which is how a worker learns of an operator's actions.
 */
public final class StepClaim {
    static final String EXPIRY = "claimed_until = now() + interval '10 seconds'";

    /** What a worker has measured. It has tuned the sub-batch size from {@code storedSize} to {@code tunedSize}. */
    public record Measurement(double rowsPerSecond, int storedSize, int tunedSize) {}

    /** The batch and the sub-batch size as a checkpoint has left them. */
    public record Checkpoint(MigrationBatch batch, int subBatchSize) {}

    private final Database database;
    private final MigrationRowMapper rows;
    private final UUID token;
    private final MigrationStep step;
    private volatile Migration migration;

    StepClaim(Database database, MigrationRowMapper rows, Row claimed) {
        this.database = database;
        this.rows = rows;
        this.token = claimed.getUUID("claim");
        this.migration = rows.read(claimed);
        this.step = migration.lifecycle().dueStep().orElseThrow();
    }

    /** The migration as the latest write read it back. */
    public Migration migration() {
        return migration;
    }

    public MigrationStep step() {
        return step;
    }

    /** False once an operator has paused or cancelled the step. */
    public boolean isWanted() {
        return migration.lifecycle().isDue(step);
    }

    public void requireWanted() {
        if (!isWanted()) {
            throw new StepStoppedException();
        }
    }

    public Uni<Migration> renew() {
        return update(database, EXPIRY);
    }

    public Uni<Migration> storeHealth(HealthReport health) {
        String assignments = "hold = $3::text::jsonb, warnings = $4::text::jsonb";
        return update(database, assignments, rows.json(health.hold()), rows.json(health.warnings()));
    }

    /**
     * Stores how far the check of all rows has come. No batch exists yet, so the check borrows the batches' position.
     */
    public Uni<Migration> storeCheckPosition(List<String> key) {
        return update(database, "cut_through = $3, attempts = 0, failures = 0", bindKey(key));
    }

    /** Makes the batches start from the first key, and end at {@code bound}. */
    public Uni<Migration> startPass(@Nullable List<String> bound) {
        return update(database, "bound = $3, cut_through = NULL, rows_unmatched = 0", bindKey(bound));
    }

    /** Stores the number of candidates, unless an earlier build of the index has done so. */
    public Uni<Migration> storeTotal(long candidates) {
        return update(database, "rows_total = coalesce(rows_total, $3)", candidates);
    }

    public Uni<List<UnfinishedBatch>> unfinishedBatches() {
        return BatchStore.unfinished(database, migration.id());
    }

    public Uni<Void> addBatch(KeyRange range, long size) {
        return database.transaction(sql -> update(sql, "cut_through = $3", bindKey(range.through()))
                .chain(now -> BatchStore.add(sql, now.id(), now.lifecycle().passes(), range, size)));
    }

    /**
     * Stores the work of the sub-batches since the last checkpoint. The tuned size replaces only the size that it was
     * tuned from, so that an operator's change wins. A finished batch counts in full, including rows that the guard
     * changed.
     */
    public Uni<Checkpoint> checkpoint(MigrationBatch batch, Slice work, boolean batchDone, Measurement measured) {
        String assignments = """
                rows_done = rows_done + $3, rows_changed = rows_changed + $4, rows_unmatched = rows_unmatched + $5,
                rows_per_second = $6, attempts = CASE WHEN $3 > 0 THEN 0 ELSE attempts END,
                failures = CASE WHEN $3 > 0 THEN 0 ELSE failures END,
                tuning = CASE WHEN (tuning ->> 'sub_batch_size')::int = $7
                              THEN jsonb_set(tuning, '{sub_batch_size}', to_jsonb($8::int)) ELSE tuning END
                """;
        long left = Math.max(0, batch.rowsTotal() - batch.rowsDone());
        long done = batchDone ? left : Math.min(left, work.rows());
        double rate = measured.rowsPerSecond();
        Object[] values = {done, work.changed(), work.unmatched(), rate, measured.storedSize(), measured.tunedSize()};
        return database.transaction(sql -> update(sql, assignments, values)
                .chain(now -> BatchStore.advance(sql, batch.id(), work, batchDone)
                        .map(saved -> new Checkpoint(saved, now.pace().subBatchSize()))));
    }

    /** Stores a failed attempt at a batch. If {@code retryIn} is null, that attempt was the last. */
    public Uni<Void> recordBatchFailure(MigrationBatch batch, String error, @Nullable Duration retryIn) {
        return database.transaction(sql -> update(sql, "last_error = $3, last_error_at = now()", error)
                .chain(() -> BatchStore.recordFailure(sql, batch.id(), error, retryIn)));
    }

    public Uni<Void> split(MigrationBatch batch, Slice front) {
        return database.transaction(sql -> update(sql, EXPIRY).chain(() -> BatchStore.split(sql, batch.id(), front)));
    }

    /**
     * Ends the claim, and stores what follows from the result. The result is ignored if an operator has stopped the
     * step.
     */
    public Uni<StepDecision> release(StepResult result) {
        return database.transaction(sql -> update(sql, EXPIRY)
                .map(now -> StepDecision.after(now, now.lifecycle().isDue(step) ? result : new StepResult.Stopped()))
                .call(decision -> MigrationStore.writeLifecycle(sql, migration.id(), decision.next()))
                .call(decision -> endClaim(sql, decision)));
    }

    private Uni<Migration> endClaim(Sql sql, StepDecision decision) {
        String assignments = """
                claim = NULL, node = NULL, claimed_until = NULL, attempts = $3, failures = $4,
                run_at = now() + $5::float8 * interval '1 second', hold = $6::text::jsonb,
                last_error = coalesce($7, last_error),
                last_error_at = CASE WHEN $7::text IS NULL THEN last_error_at ELSE now() END
                """;
        double delay = Sql.seconds(decision.delay());
        String hold = rows.json(decision.hold());
        return update(sql, assignments, decision.attempts(), decision.failures(), delay, hold, decision.error());
    }

    /**
     * Updates the migration's row if the claim still stands. The {@code assignments} number their values from
     * {@code $3}.
     */
    private Uni<Migration> update(Sql sql, String assignments, @Nullable Object... values) {
        List<@Nullable Object> arguments = new ArrayList<>(List.of(migration.id(), token));
        arguments.addAll(Arrays.asList(values));
        String statement = "UPDATE migrations SET %s WHERE id = $1 AND claim = $2 RETURNING %s"
                .formatted(assignments, MigrationRowMapper.COLUMNS);
        return sql.first(statement, rows::read, arguments.toArray())
                .map(found -> found.orElseThrow(StepStoppedException::new))
                .invoke(now -> migration = now);
    }
}
