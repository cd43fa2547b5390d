package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Hold;
import dev.holdfast.feature.migrations.postgres.Session;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.postgres.Tables;
import dev.holdfast.feature.migrations.rules.Ddl;
import dev.holdfast.feature.migrations.rules.Keyset;
import dev.holdfast.feature.migrations.rules.Rule;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;

/** Runs a migration's {@link Ddl} so that the application never waits long behind it. */
final class SchemaChanges {
    /** The longest that the application's queries queue behind one lock request. */
    private static final Duration LOCK_TIMEOUT = Duration.ofMillis(200);

    /** For locks that stop no reads or writes. Autovacuum yields to a request only after it has waited a second. */
    private static final Duration QUIET_LOCK_TIMEOUT = Duration.ofSeconds(2);

    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private record Index(String sql, boolean valid, long entries) {}

    private final Session session;
    private final Ddl ddl;
    private final int attempts;

    SchemaChanges(Session session, Migration migration) {
        this.session = session;
        this.ddl = migration.ddl();
        this.attempts = migration.trouble().attempts();
    }

    Uni<Void> addGuard(Rule rule) {
        return alter(ddl.addGuard(rule));
    }

    /** Whether the guard fires for every partition. */
    Uni<Boolean> isGuarded(Table table) {
        return ask("""
                $2::bigint[] <@ ARRAY(
                  SELECT tgrelid::bigint FROM pg_trigger WHERE tgfoid = to_regprocedure($1) AND tgenabled IN ('O', 'A'))
                """, ddl.guardFunction(), table.leafIds());
    }

    Uni<Void> dropGuard() {
        return ask(
                        "to_regprocedure($1) IS NOT NULL AND to_regclass($2) IS NOT NULL",
                        ddl.guardFunction(),
                        ddl.tableSql())
                .chain(onTable -> onTable
                        ? alter(List.of(ddl.dropGuard()))
                        : session.transact(TIMEOUT, LOCK_TIMEOUT, ddl.dropGuard())
                                .replaceWithVoid());
    }

    /** Gives the number of candidates. An interrupted build leaves an invalid index, which is dropped first. */
    Uni<Long> buildIndex(Keyset keyset) {
        return dropIndexes(index -> !index.valid())
                .chain(() -> Loop.each(
                        keyset.table().leaves(),
                        leaf -> session.concurrently(patience(), ddl.buildIndex(keyset, leaf))))
                .chain(this::indexes)
                .map(built -> built.stream().mapToLong(Index::entries).sum());
    }

    Uni<Void> dropIndex() {
        return dropIndexes(index -> true);
    }

    Uni<Void> addConstraint(Rule rule) {
        return hasConstraint()
                .chain(has -> has ? Uni.createFrom().voidItem() : alter(List.of(ddl.addConstraint(rule))));
    }

    Uni<Void> validateConstraint() {
        return session.transact(Session.UNLIMITED, QUIET_LOCK_TIMEOUT, ddl.validateConstraint())
                .replaceWithVoid();
    }

    Uni<Void> dropOldConstraints(Keyset keyset) {
        return new Tables(session)
                .atLeastOneConstraints(keyset.table(), keyset.rule().exclusive())
                .chain(old -> Loop.each(old, name -> alter(List.of(ddl.dropConstraint(name)))));
    }

    Uni<Void> withdrawConstraint() {
        return hasConstraint()
                .chain(has -> has
                        ? alter(List.of(ddl.dropConstraint(ddl.constraint())))
                        : Uni.createFrom().voidItem());
    }

    /** Says that a lock was not to be had, and names the processes that are likely to be in the way. */
    Uni<Hold> lockHold() {
        return session.list("""
                        SELECT pid::text FROM pg_stat_activity
                        WHERE datname = current_database() AND pid <> pg_backend_pid() AND (backend_xmin IS NOT NULL
                          OR pid IN (SELECT pid FROM pg_locks WHERE relation = to_regclass($1) AND granted))
                        ORDER BY xact_start LIMIT 3
                        """, row -> row.getString(0), ddl.tableSql())
                .onFailure()
                .recoverWithItem(List.of())
                .map(pids -> new Hold(
                        "lock",
                        "Another transaction is in the way, so this step gave way and will try again."
                                + (pids.isEmpty()
                                        ? ""
                                        : " The oldest are in the processes " + String.join(", ", pids) + ".")));
    }

    private Uni<Void> alter(List<String> statements) {
        String script = "%s; SET LOCAL lock_timeout = %d;\n%s"
                .formatted(ddl.lock(), LOCK_TIMEOUT.toMillis(), String.join(";\n", statements));
        return session.transact(TIMEOUT, QUIET_LOCK_TIMEOUT, script).replaceWithVoid();
    }

    /**
     * A concurrent build waits for every older transaction. That stops no reads or writes, and giving up throws the
     * build away, so each attempt waits twice as long.
     */
    private Duration patience() {
        return QUIET_LOCK_TIMEOUT.multipliedBy(1L << Math.min(attempts, 9));
    }

    private Uni<Void> dropIndexes(Predicate<Index> which) {
        return indexes()
                .chain(all -> Loop.each(
                        all.stream().filter(which).toList(),
                        index -> session.concurrently(patience(), ddl.dropIndex(index.sql()))));
    }

    private Uni<List<Index>> indexes() {
        return session.list(
                """
                SELECT indexrelid::regclass::text, indisvalid, greatest(reltuples, 0)::bigint
                FROM pg_index JOIN pg_class ON oid = indexrelid WHERE starts_with(relname, $1)
                """, row -> new Index(row.getString(0), row.getBoolean(1), row.getLong(2)), ddl.indexPrefix());
    }

    private Uni<Boolean> hasConstraint() {
        return ask(
                "EXISTS (SELECT FROM pg_constraint WHERE conrelid = to_regclass($1) AND conname::text = $2)",
                ddl.tableSql(),
                ddl.constraint());
    }

    private Uni<Boolean> ask(String condition, Object... arguments) {
        return session.one("SELECT " + condition, row -> row.getBoolean(0), arguments);
    }
}
