package dev.holdfast.feature.migrations.state;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.feature.migrations.rules.MigrationKind;
import dev.holdfast.feature.migrations.state.Migration.Definition;
import dev.holdfast.feature.migrations.state.MigrationBatch.BatchState;
import dev.holdfast.feature.migrations.state.PaceSettings.PaceChange;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.DatabaseFailures;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The table {@code migrations}. A worker gets a {@link StepClaim} here, and then writes only through that claim. */
@Singleton
public class MigrationStore {
    private static final String SELECT = "SELECT " + MigrationRowMapper.COLUMNS + " FROM migrations ";
    private static final String RETURNING = " RETURNING " + MigrationRowMapper.COLUMNS;

    private final Database database;
    private final MigrationRowMapper rows;

    MigrationStore(Database database, MigrationRowMapper rows) {
        this.database = database;
        this.rows = rows;
    }

    public Uni<Migration> insert(Definition definition, String rootTable, PaceSettings pace, MigrationLifecycle start) {
        return database.one(
                        """
                        INSERT INTO migrations (database, schema_name, table_name, root_table, kind, arguments, tuning, state, steps)
                        VALUES ($1, $2, $3, $4, $5, $6::text::jsonb, $7::text::jsonb, $8, $9)
                        """ + RETURNING,
                        rows::read,
                        definition.database(),
                        definition.schema(),
                        definition.table(),
                        rootTable,
                        definition.kind().label(),
                        rows.json(definition.arguments()),
                        rows.json(pace),
                        start.state().label(),
                        Sql.texts(start.steps(), MigrationStep::label))
                .onFailure(DatabaseFailures::isUniqueViolation)
                .transform(failure -> tableBusy(ErrorCode.ALREADY_EXISTS));
    }

    /**
     * Refuses a table that has another migration, which spares it the trial. Two simultaneous starts can both pass this
     * check; a unique index then refuses the second.
     */
    public Uni<?> requireFree(String target, String rootTable) {
        return database.first("""
                        SELECT id FROM migrations WHERE database = $1 AND root_table = $2
                          AND (state IN ('active', 'paused', 'failed', 'finalizing') OR tightening = 'running')
                        """, row -> row.getLong("id"), target, rootTable)
                .chain(other -> failIf(other.isPresent(), () -> tableBusy(ErrorCode.ALREADY_EXISTS)));
    }

    /** The ID that the next migration is likely to get. */
    public Uni<Long> nextId() {
        return database.one(
                "SELECT CASE WHEN is_called THEN last_value + 1 ELSE 1 END FROM migrations_id_seq",
                row -> row.getLong(0));
    }

    public Uni<Migration> get(long id) {
        return get(database, id, "");
    }

    public Uni<List<Migration>> list(@Nullable MigrationState state, long afterId, int limit) {
        String query = SELECT + "WHERE id > $1 AND ($2::text IS NULL OR state = $2) ORDER BY id LIMIT $3";
        return database.list(query, rows::read, afterId, state == null ? null : state.label(), (long) limit);
    }

    public Uni<List<MigrationBatch>> batches(long id, @Nullable BatchState state, long afterId, int limit) {
        return get(id).chain(() -> BatchStore.list(database, id, state, afterId, limit));
    }

    /** The migrations that have steps left, the newest first. */
    public Uni<List<Migration>> unfinished(int limit) {
        return database.list(SELECT + "WHERE steps <> '{}' ORDER BY id DESC LIMIT $1", rows::read, (long) limit);
    }

    public Uni<Map<String, Long>> countByState() {
        String query = "SELECT state, count(*) FROM migrations GROUP BY state";
        return database.list(query, row -> Map.entry(row.getString(0), row.getLong(1)))
                .map(counts -> counts.stream().collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    public Uni<Migration> changePace(long id, PaceChange change) {
        String update = "UPDATE migrations SET tuning = $2::text::jsonb WHERE id = $1" + RETURNING;
        return locked(
                id,
                (sql, now) ->
                        sql.one(update, rows::read, id, rows.json(now.pace().with(change))));
    }

    /**
     * Applies an operator's action, and gives the next step a full set of attempts. A worker keeps its claim, so that
     * it can store what it has done. It stops when it sees that its step is no longer due.
     */
    public Uni<Migration> applyAction(long id, Function<Migration, MigrationLifecycle> action) {
        return locked(id, (sql, migration) -> transition(sql, migration, action.apply(migration)))
                .onFailure(DatabaseFailures::isUniqueViolation)
                .transform(failure -> tableBusy(ErrorCode.INVALID_STATE));
    }

    /**
     * Claims the steps that are due in these target databases. A step or kind that only a newer version knows is left
     * to it.
     */
    public Uni<List<StepClaim>> claimDue(String node, Set<String> databases) {
        String claim = """
                UPDATE migrations SET claim = gen_random_uuid(), node = $1, %s, hold = NULL
                WHERE id IN (
                  SELECT id FROM migrations
                  WHERE steps <> '{}' AND state NOT IN ('paused', 'failed') AND run_at <= now()
                    AND (claim IS NULL OR claimed_until < now()) AND database = ANY ($2) AND kind = ANY ($3) AND steps <@ $4
                  FOR UPDATE SKIP LOCKED)
                """.formatted(StepClaim.EXPIRY) + RETURNING;
        String[] targets = databases.toArray(String[]::new);
        String[] kinds = Sql.texts(List.of(MigrationKind.values()), MigrationKind::label);
        String[] steps = Sql.texts(List.of(MigrationStep.values()), MigrationStep::label);
        return database.list(claim, row -> new StepClaim(database, rows, row), node, targets, kinds, steps);
    }

    /** Frees the claims of this node's former process, so that a restarted node need not wait for them to expire. */
    public Uni<Void> freeClaimsOf(String node) {
        return database.execute(
                "UPDATE migrations SET claim = NULL, node = NULL, claimed_until = NULL WHERE node = $1", node);
    }

    private Uni<Migration> transition(Sql sql, Migration migration, MigrationLifecycle next) {
        boolean retries = migration.state() == MigrationState.FAILED && next.state() != MigrationState.CANCELLED;
        return when(retries, () -> BatchStore.resetAttempts(sql, migration.id()))
                .chain(() -> writeLifecycle(sql, migration.id(), next))
                .chain(() -> sql.one("""
                        UPDATE migrations SET attempts = 0, failures = 0, run_at = now(),
                          hold = CASE WHEN claim IS NOT NULL THEN hold END
                        WHERE id = $1
                        """ + RETURNING, rows::read, migration.id()));
    }

    /** Runs {@code work} in a transaction that has locked the migration's row. */
    private <T> Uni<T> locked(long id, BiFunction<Sql, Migration, Uni<T>> work) {
        return database.transaction(sql -> get(sql, id, " FOR UPDATE").chain(now -> work.apply(sql, now)));
    }

    private Uni<Migration> get(Sql sql, long id, String locking) {
        Supplier<Problem> notFound = () -> ErrorCode.NOT_FOUND.because("There is no migration " + id + ".");
        return sql.first(SELECT + "WHERE id = $1" + locking, rows::read, id).map(found -> found.orElseThrow(notFound));
    }

    static Uni<Void> writeLifecycle(Sql sql, long id, MigrationLifecycle lifecycle) {
        String state = lifecycle.state().label();
        String[] steps = Sql.texts(lifecycle.steps(), MigrationStep::label);
        String constraint = lifecycle.constraint().label();
        return sql.execute("""
                UPDATE migrations SET state = $2, steps = $3, guarded = $4, tightening = $5, passes = $6 WHERE id = $1
                """, id, state, steps, lifecycle.guarded(), constraint, lifecycle.passes());
    }

    private static Problem tableBusy(ErrorCode code) {
        return code.because(
                "Another migration is at work on this table, paused or failed. Let it finish, or cancel it.");
    }
}
