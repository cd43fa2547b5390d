package dev.holdfast.migrations;

import dev.holdfast.db.Database;
import dev.holdfast.db.Sql;
import dev.holdfast.migrations.postgres.Health;
import dev.holdfast.migrations.rules.Keyset;
import dev.holdfast.migrations.rules.Kind;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One node's right to run one step of a migration. Every write names the claim's token, so a node that has lost it,
 * however long it slept, records nothing and gets {@link Stopped}. Each write also brings back the row as it stands.
 */
final class Claim {
    private static final String LEASE = "now() + interval '10 seconds'";

    private final Database database;
    private final MigrationRows rows;
    private final UUID token;
    private final Step step;
    private volatile Migration migration;

    private Claim(Database database, MigrationRows rows, UUID token, Migration migration) {
        this.database = database;
        this.rows = rows;
        this.token = token;
        this.step = migration.lifecycle().due().orElseThrow();
        this.migration = migration;
    }

    /** Claims what is due in these databases. A step or kind that only a newer version knows is left to that. */
    static Uni<List<Claim>> takeDue(Database database, MigrationRows rows, String node, Set<String> databases) {
        return database.list(
                """
                UPDATE migrations SET claim = gen_random_uuid(), node = $1, claimed_until = %s, hold = NULL
                WHERE id IN (
                  SELECT id FROM migrations
                  WHERE steps <> '{}' AND state NOT IN ('paused', 'failed') AND run_at <= now()
                    AND (claim IS NULL OR claimed_until < now()) AND database = ANY ($2) AND kind = ANY ($3) AND steps <@ $4
                  FOR UPDATE SKIP LOCKED)
                RETURNING %s
                """.formatted(LEASE, MigrationRows.COLUMNS),
                row -> new Claim(database, rows, row.getUUID("claim"), rows.read(row)),
                node,
                databases.toArray(String[]::new),
                Sql.texts(List.of(Kind.values()), Kind::label),
                Sql.texts(List.of(Step.values()), Step::label));
    }

    /** Frees the claims of this node's former process, so that a restart does not wait for them to run out. */
    static Uni<Void> forget(Database database, String node) {
        return database.execute(
                "UPDATE migrations SET claim = NULL, node = NULL, claimed_until = NULL WHERE node = $1", node);
    }

    Migration migration() {
        return migration;
    }

    Step step() {
        return step;
    }

    boolean isWanted() {
        return migration.lifecycle().wants(step);
    }

    void requireWanted() {
        if (!isWanted()) {
            throw new Stopped();
        }
    }

    Uni<Migration> renew() {
        return update(database, "claimed_until = " + LEASE);
    }

    Uni<Migration> report(Health.Report health) {
        return update(
                database,
                "hold = $3::text::jsonb, warnings = $4::text::jsonb",
                rows.json(health.hold()),
                rows.json(health.warnings()));
    }

    /** Makes the batches start from the first key, and end at {@code bound}. */
    Uni<Migration> startPass(@Nullable List<String> bound) {
        return update(
                database, "bound = $3, cut_through = NULL, rows_unmatched = 0", (Object) MigrationRows.bind(bound));
    }

    /** Stores how far the {@link RowCheck} has come. No batch has been cut yet, so it borrows their position. */
    Uni<Migration> checkedThrough(@Nullable List<String> key) {
        return update(database, "cut_through = $3, attempts = 0, failures = 0", (Object) MigrationRows.bind(key));
    }

    Uni<Migration> expect(long candidates) {
        return update(database, "rows_total = coalesce(rows_total, $3)", candidates);
    }

    Uni<Void> addBatch(Keyset.Range range, long size) {
        return database.transaction(sql -> update(sql, "cut_through = $3", (Object) MigrationRows.bind(range.through()))
                .chain(now -> BatchStore.add(sql, now.id(), now.lifecycle().passes(), range, size)));
    }

    /** What a checkpoint brought back. */
    record Saved(Batch batch, Tuning tuning) {}

    /**
     * Records the sub-batches since the last checkpoint. The tuned size is stored only over the one it was tuned from,
     * so that an operator's change wins. A finished batch counts in full, rows that the guard repaired included.
     */
    Uni<Saved> checkpoint(Batch batch, Keyset.Slice work, boolean done, Pace pace) {
        long left = Math.max(0, batch.rowsTotal() - batch.rowsDone());
        return database.transaction(sql -> update(
                        sql,
                        """
                        rows_done = rows_done + $3, rows_changed = rows_changed + $4, rows_unmatched = rows_unmatched + $5,
                        rows_per_second = $6, attempts = CASE WHEN $3 > 0 THEN 0 ELSE attempts END,
                        failures = CASE WHEN $3 > 0 THEN 0 ELSE failures END,
                        tuning = CASE WHEN (tuning ->> 'sub_batch_size')::int = $7
                                      THEN jsonb_set(tuning, '{sub_batch_size}', to_jsonb($8::int)) ELSE tuning END
                        """,
                        done ? left : Math.min(left, work.rows()),
                        work.changed(),
                        work.unmatched(),
                        pace.rowsPerSecond(),
                        pace.storedSize(),
                        pace.size())
                .chain(now ->
                        BatchStore.advance(sql, batch.id(), work, done).map(saved -> new Saved(saved, now.tuning()))));
    }

    /** Records a failed attempt at a batch. Without {@code retryIn}, it was the last. */
    Uni<Void> setBack(Batch batch, String error, @Nullable Duration retryIn) {
        return database.transaction(sql -> update(sql, "last_error = $3, last_error_at = now()", error)
                .chain(() -> BatchStore.setBack(sql, batch.id(), error, retryIn)));
    }

    Uni<Void> split(Batch batch, Keyset.Slice front) {
        return database.transaction(
                sql -> update(sql, "claimed_until = " + LEASE).chain(() -> BatchStore.split(sql, batch.id(), front)));
    }

    /** Ends the claim. If an operator has called the step off meanwhile, its outcome is dropped. */
    Uni<Verdict> release(Outcome outcome) {
        return database.transaction(sql -> update(sql, "claimed_until = " + LEASE)
                .chain(now -> {
                    Verdict verdict = Verdict.on(now, now.lifecycle().wants(step) ? outcome : new Outcome.CalledOff());
                    return MigrationStore.write(sql, now.id(), verdict.next())
                            .chain(() -> update(
                                    sql,
                                    """
                            claim = NULL, node = NULL, claimed_until = NULL, attempts = $3, failures = $4,
                            run_at = now() + $5::float8 * interval '1 second', hold = $6::text::jsonb,
                            last_error = coalesce($7, last_error),
                            last_error_at = CASE WHEN $7::text IS NULL THEN last_error_at ELSE now() END
                            """,
                                    verdict.attempts(),
                                    verdict.failures(),
                                    Sql.seconds(verdict.delay()),
                                    rows.json(verdict.hold()),
                                    verdict.error()))
                            .replaceWith(verdict);
                }));
    }

    /** The {@code assignments} number their values from {@code $3}. */
    private Uni<Migration> update(Sql sql, String assignments, @Nullable Object... values) {
        List<@Nullable Object> arguments = new ArrayList<>(List.of(migration.id(), token));
        arguments.addAll(Arrays.asList(values));
        String statement = "UPDATE migrations SET %s WHERE id = $1 AND claim = $2 RETURNING %s"
                .formatted(assignments, MigrationRows.COLUMNS);
        return sql.first(statement, rows::read, arguments.toArray())
                .map(found -> found.orElseThrow(Stopped::new))
                .invoke(now -> migration = now);
    }
}
