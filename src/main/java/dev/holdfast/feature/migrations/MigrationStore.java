package dev.holdfast.feature.migrations;

import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.DatabaseFailures;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The {@code migrations} table, as operators read and change it. Workers go through a {@link Claim}. */
@Singleton
class MigrationStore {
    private static final String SELECT = "SELECT " + MigrationRows.COLUMNS + " FROM migrations ";
    private static final String RETURNING = " RETURNING " + MigrationRows.COLUMNS;

    private final Database database;
    private final MigrationRows rows;

    MigrationStore(Database database, MigrationRows rows) {
        this.database = database;
        this.rows = rows;
    }

    Uni<Migration> insert(Migration.Subject subject, String rootTable, Tuning tuning, Lifecycle start) {
        return database.one(
                        """
                        INSERT INTO migrations (database, schema_name, table_name, root_table, kind, arguments, tuning, state, steps)
                        VALUES ($1, $2, $3, $4, $5, $6::text::jsonb, $7::text::jsonb, $8, $9)
                        """ + RETURNING,
                        rows::read,
                        subject.database(),
                        subject.schema(),
                        subject.table(),
                        rootTable,
                        subject.kind().label(),
                        rows.json(subject.arguments()),
                        rows.json(tuning),
                        start.state().label(),
                        Sql.texts(start.steps(), Step::label))
                .onFailure(DatabaseFailures::isUniqueViolation)
                .transform(failure -> tableBusy(ErrorCode.ALREADY_EXISTS));
    }

    /** Spares a busy table the trial. It is the unique index that keeps two starts at once apart. */
    Uni<?> requireFree(String target, String rootTable) {
        return database.first("""
                        SELECT id FROM migrations WHERE database = $1 AND root_table = $2
                          AND (state IN ('active', 'paused', 'failed', 'finalizing') OR tightening = 'running')
                        """, row -> row.getLong("id"), target, rootTable).invoke(other -> {
            if (other.isPresent()) {
                throw tableBusy(ErrorCode.ALREADY_EXISTS);
            }
        });
    }

    /** The ID that the next migration is likely to get. */
    Uni<Long> nextId() {
        return database.one(
                "SELECT CASE WHEN is_called THEN last_value + 1 ELSE 1 END FROM migrations_id_seq",
                row -> row.getLong(0));
    }

    Uni<Migration> get(long id) {
        return database.first(SELECT + "WHERE id = $1", rows::read, id)
                .map(found -> found.orElseThrow(() -> notFound(id)));
    }

    Uni<List<Migration>> list(@Nullable State state, long afterId, int limit) {
        return database.list(
                SELECT + "WHERE id > $1 AND ($2::text IS NULL OR state = $2) ORDER BY id LIMIT $3",
                rows::read,
                afterId,
                state == null ? null : state.label(),
                (long) limit);
    }

    /** Those with steps left, the newest first. */
    Uni<List<Migration>> unfinished(int limit) {
        return database.list(SELECT + "WHERE steps <> '{}' ORDER BY id DESC LIMIT $1", rows::read, (long) limit);
    }

    Uni<Map<String, Long>> countByState() {
        return database.list(
                        "SELECT state, count(*) FROM migrations GROUP BY state",
                        row -> Map.entry(row.getString(0), row.getLong(1)))
                .map(counts -> counts.stream().collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    Uni<Migration> retune(long id, Tuning.Retuning change) {
        return locked(
                id,
                (sql, migration) -> sql.one(
                        "UPDATE migrations SET tuning = $2::text::jsonb WHERE id = $1" + RETURNING,
                        rows::read,
                        id,
                        rows.json(migration.tuning().with(change))));
    }

    /**
     * Applies an operator's action, which gives the next step fresh attempts. A worker keeps its claim, so that it can
     * record what it has done, and stops when it sees that its step is no longer wanted.
     */
    Uni<Migration> act(long id, Function<Migration, Lifecycle> action) {
        return locked(id, (sql, migration) -> {
                    Lifecycle next = action.apply(migration);
                    Uni<Void> revived = migration.lifecycle().state() == State.FAILED && next.state() != State.CANCELLED
                            ? BatchStore.revive(sql, id)
                            : Uni.createFrom().voidItem();
                    return revived.chain(() -> write(sql, id, next))
                            .chain(() -> sql.one("""
                            UPDATE migrations SET attempts = 0, failures = 0, run_at = now(),
                              hold = CASE WHEN claim IS NOT NULL THEN hold END
                            WHERE id = $1
                            """ + RETURNING, rows::read, id));
                })
                .onFailure(DatabaseFailures::isUniqueViolation)
                .transform(failure -> tableBusy(ErrorCode.INVALID_STATE));
    }

    /** Runs {@code work} in a transaction that holds the migration's row. */
    <T> Uni<T> locked(long id, BiFunction<Sql, Migration, Uni<T>> work) {
        return database.transaction(sql -> sql.first(SELECT + "WHERE id = $1 FOR UPDATE", rows::read, id)
                .chain(found -> work.apply(sql, found.orElseThrow(() -> notFound(id)))));
    }

    static Uni<Void> write(Sql sql, long id, Lifecycle lifecycle) {
        return sql.execute(
                "UPDATE migrations SET state = $2, steps = $3, guarded = $4, tightening = $5, passes = $6 WHERE id = $1",
                id,
                lifecycle.state().label(),
                Sql.texts(lifecycle.steps(), Step::label),
                lifecycle.guarded(),
                lifecycle.tightening().label(),
                lifecycle.passes());
    }

    private static Problem notFound(long id) {
        return ErrorCode.NOT_FOUND.because("There is no migration " + id + ".");
    }

    private static Problem tableBusy(ErrorCode code) {
        return code.because(
                "Another migration is at work on this table, paused or failed. Let it finish, or cancel it.");
    }
}
