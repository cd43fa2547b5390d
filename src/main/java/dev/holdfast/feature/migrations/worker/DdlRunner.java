package dev.holdfast.feature.migrations.worker;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.feature.migrations.postgres.HoldReason;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.postgres.TableInspector;
import dev.holdfast.feature.migrations.postgres.TargetSession;
import dev.holdfast.feature.migrations.rules.KeysetSql;
import dev.holdfast.feature.migrations.rules.MigrationDdl;
import dev.holdfast.platform.async.Loops;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/**
 * Runs the statements of a {@link MigrationDdl} so that the application never waits long behind them.
 *
 * @param attempts how often the current step has been tried without success
 */
record DdlRunner(TargetSession session, MigrationDdl ddl, int attempts) {
    /** The longest that the application's queries queue behind one lock request. */
    private static final Duration LOCK_TIMEOUT = Duration.ofMillis(200);

    /**
     * The timeout for locks that block no reads or writes. It is longer, because autovacuum gives up its lock only
     * after a request has waited for a second.
     */
    private static final Duration WEAK_LOCK_TIMEOUT = Duration.ofSeconds(2);

    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private static final String INDEXES = """
            SELECT indexrelid::regclass::text, indisvalid, greatest(reltuples, 0)::bigint
            FROM pg_index JOIN pg_class ON oid = indexrelid WHERE starts_with(relname, $1)
            """;

    private static final String OLDEST_PROCESSES = """
            SELECT pid::text FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid() AND (backend_xmin IS NOT NULL
              OR pid IN (SELECT pid FROM pg_locks WHERE relation = to_regclass($1) AND granted))
            ORDER BY xact_start LIMIT 3
            """;

    private record Index(String sql, boolean valid, long entries) {}

    Uni<?> addGuard(KeysetSql keyset) {
        return alterTable(String.join(";\n", ddl.addGuard(keyset.rule())));
    }

    /** Whether the guard fires for every partition. */
    Uni<Boolean> isGuarded(Table table) {
        return session.isTrue("""
                SELECT $2::bigint[] <@ ARRAY(
                  SELECT tgrelid::bigint FROM pg_trigger WHERE tgfoid = to_regprocedure($1) AND tgenabled IN ('O', 'A'))
                """, ddl.guardFunction(), table.leafIds());
    }

    /** Locks the table only if both it and the guard still exist. */
    Uni<?> dropGuard() {
        String bothExist = "SELECT to_regprocedure($1) IS NOT NULL AND to_regclass($2) IS NOT NULL";
        String drop = ddl.dropGuard();
        return session.isTrue(bothExist, ddl.guardFunction(), ddl.tableSql())
                .chain(onTable -> onTable ? alterTable(drop) : session.transact(TIMEOUT, LOCK_TIMEOUT, drop));
    }

    /** Returns the number of candidates. An interrupted build leaves an invalid index, so those are dropped first. */
    Uni<Long> buildIndex(KeysetSql keyset) {
        return dropIndexes(index -> !index.valid())
                .chain(() -> Loops.each(keyset.table().leaves(), leaf -> concurrently(ddl.buildIndex(keyset, leaf))))
                .chain(this::indexes)
                .map(built -> built.stream().mapToLong(Index::entries).sum());
    }

    Uni<Void> dropIndex() {
        return dropIndexes(index -> true);
    }

    Uni<Void> addConstraint(KeysetSql keyset) {
        return hasConstraint().chain(has -> when(!has, () -> alterTable(ddl.addConstraint(keyset.rule()))));
    }

    Uni<?> validateConstraint() {
        return session.transact(TargetSession.UNLIMITED, WEAK_LOCK_TIMEOUT, ddl.validateConstraint());
    }

    Uni<Void> dropOldConstraints(KeysetSql keyset) {
        return new TableInspector(session)
                .atLeastOneConstraints(keyset.table(), keyset.rule().exclusive())
                .chain(old -> Loops.each(old, name -> alterTable(ddl.dropConstraint(name))));
    }

    Uni<Void> withdrawConstraint() {
        return hasConstraint().chain(has -> when(has, () -> alterTable(ddl.dropConstraint(ddl.constraint()))));
    }

    /** Says that the step could not get a lock, and names the processes that are likely to be in the way. */
    Uni<HoldReason> explainLockWait() {
        String cause = "Another transaction is in the way, so this step gave way and will try again.";
        return session.list(OLDEST_PROCESSES, row -> row.getString(0), ddl.tableSql())
                .onFailure()
                .recoverWithItem(List.of())
                .map(pids -> pids.isEmpty() ? "" : " The oldest are in the processes " + String.join(", ", pids) + ".")
                .map(processes -> new HoldReason("lock", cause + processes));
    }

    /**
     * First takes a weak lock, which makes autovacuum give way. That lock is released before the statements ask for a strong one.
     * Otherwise PostgreSQL would at once fail, as a deadlock, an application's transaction that has written to the table and then alters it.
     */
    private Uni<List<Row>> alterTable(String statements) {
        return session.transact(TIMEOUT, WEAK_LOCK_TIMEOUT, ddl.lock())
                .chain(() -> session.transact(TIMEOUT, LOCK_TIMEOUT, statements));
    }

    /**
     * A concurrent build waits for every older transaction. The wait blocks no reads or writes, and giving up throws
     * the build away. So each attempt waits twice as long as the one before.
     */
    private Uni<?> concurrently(String statement) {
        return session.concurrently(WEAK_LOCK_TIMEOUT.multipliedBy(1L << Math.min(attempts, 9)), statement);
    }

    private Uni<Void> dropIndexes(Predicate<Index> which) {
        return indexes()
                .map(all -> all.stream().filter(which).toList())
                .chain(chosen -> Loops.each(chosen, index -> concurrently(ddl.dropIndex(index.sql()))));
    }

    private Uni<List<Index>> indexes() {
        return session.list(
                INDEXES, row -> new Index(row.getString(0), row.getBoolean(1), row.getLong(2)), ddl.indexPrefix());
    }

    private Uni<Boolean> hasConstraint() {
        String exists =
                "SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = to_regclass($1) AND conname::text = $2)";
        return session.isTrue(exists, ddl.tableSql(), ddl.constraint());
    }
}
