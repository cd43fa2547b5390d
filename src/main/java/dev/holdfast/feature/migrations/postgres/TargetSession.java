package dev.holdfast.feature.migrations.postgres;

import static dev.holdfast.platform.async.Unis.fromFuture;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.pgclient.PgConnection;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.RowSet;
import io.vertx.sqlclient.Tuple;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One connection to a target database. Every failure on it is a {@link TargetFailure}.
 *
 * <p>Each transaction is sent as a single message. So it costs one round trip, and a node that freezes cannot leave a
 * transaction open with its locks held.
 */
public final class TargetSession {
    /** The statement timeout of work that has to read a whole table or index. */
    public static final Duration UNLIMITED = Duration.ZERO;

    private static final Duration NETWORK_ALLOWANCE = Duration.ofSeconds(15);
    private static final Duration CATALOG_TIMEOUT = Duration.ofSeconds(10);

    /**
     * The text formats are those in which every key reads back as the same value. With {@code row_security} off, a
     * policy that would hide rows causes an error. The search path stays the role's, because the table's triggers may
     * rely on it. A migration's own statements name the schema of every table, type and operator.
     */
    private static final String SETTINGS = """
            SET statement_timeout = %d; SET lock_timeout = '2s'; SET idle_session_timeout = 0;
            SET default_transaction_isolation = 'read committed'; SET client_min_messages = error; SET row_security = off;
            SET jit = off; SET max_parallel_workers_per_gather = 0; SET quote_all_identifiers = off;
            SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3; SET array_nulls = on;
            SELECT set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false);
            SELECT set_config('transaction_timeout', '0', false) WHERE current_setting('transaction_timeout', true) <> '0';
            SELECT set_config('session_replication_role', 'origin', false) WHERE current_setting('session_replication_role') = 'replica'
            """.formatted(CATALOG_TIMEOUT.toMillis());

    /**
     * The server process that answers on the connection.
     *
     * @param pooled whether this process differs from the one named when the connection was opened, as it does behind a
     *     pooler
     */
    record Backend(int pid, boolean pooled, int version, boolean standby) {}

    private final String database;
    private final PgConnection connection;
    private volatile boolean busy;

    TargetSession(String database, PgConnection connection) {
        this.database = database;
        this.connection = connection;
        // Without a handler, the client would log a lost connection. The next statement reports the loss anyway.
        connection.exceptionHandler(failure -> {});
    }

    /** This query leaves no state in the session, because a pooler might give the session to another client. */
    Uni<Backend> backend() {
        String question = "SELECT pg_backend_pid(), current_setting('server_version_num')::int, pg_is_in_recovery()";
        return execute(CATALOG_TIMEOUT, question).map(rows -> rows.get(0)).map(row -> {
            int pid = row.getInteger(0);
            return new Backend(pid, pid != connection.processId(), row.getInteger(1), row.getBoolean(2));
        });
    }

    Uni<?> configure() {
        return execute(CATALOG_TIMEOUT, SETTINGS);
    }

    /** Runs a quick query, such as one of the catalog. */
    public <T> Uni<List<T>> list(String sql, Function<Row, T> mapper, Object... arguments) {
        return send(CATALOG_TIMEOUT, () -> connection.preparedQuery(sql).execute(Tuple.from(arguments)))
                .map(rows -> rows.stream().map(mapper).toList());
    }

    /** Like {@link #list}, for a query that always returns a row. */
    public <T> Uni<T> one(String sql, Function<Row, T> mapper, Object... arguments) {
        return list(sql, mapper, arguments).map(items -> items.get(0));
    }

    /** Like {@link #one}, for a query that returns a boolean. */
    public Uni<Boolean> isTrue(String sql, Object... arguments) {
        return one(sql, row -> row.getBoolean(0), arguments);
    }

    /** Runs the statements as one transaction. Returns the rows of the last statement that has any. */
    public Uni<List<Row>> transact(Duration statementTimeout, Duration lockTimeout, String statements) {
        return execute(statementTimeout, limits(statementTimeout, lockTimeout) + statements);
    }

    /** How a transaction that is rolled back treats a row that another transaction changes meanwhile. */
    public enum Isolation {
        /** The statement works on the new version of the row, as a real batch does. */
        READ_COMMITTED,
        /**
         * The statement fails with {@link SqlErrorKind#LOCK}, so the application's writes cannot distort its result.
         */
        REPEATABLE_READ
    }

    /** Like {@link #transact}, but checks deferred constraints and then rolls back. */
    public Uni<List<Row>> tryAndRollBack(
            Isolation isolation, Duration statementTimeout, Duration lockTimeout, String statements) {
        String script = "BEGIN ISOLATION LEVEL %s; %s%s;\nSET CONSTRAINTS ALL IMMEDIATE; ROLLBACK"
                .formatted(isolation.name().replace('_', ' '), limits(statementTimeout, lockTimeout), statements);
        return execute(statementTimeout, script)
                .onFailure(failure -> !SqlErrorKind.UNAVAILABLE.caused(failure))
                .call(() -> execute(CATALOG_TIMEOUT, "ROLLBACK"));
    }

    /**
     * Runs a {@code CONCURRENTLY} statement for as long as it takes. Such a statement cannot be part of a transaction.
     */
    public Uni<?> concurrently(Duration lockTimeout, String statement) {
        String limits = "SET statement_timeout = 0; SET lock_timeout = " + lockTimeout.toMillis();
        return execute(CATALOG_TIMEOUT, limits)
                .chain(() -> execute(UNLIMITED, statement))
                .chain(this::configure);
    }

    /**
     * Makes this the only session that works on a migration, by taking the advisory lock with these two numbers. It
     * first ends the session that holds the lock, so that nothing more from that session can take effect. That may be
     * the session of a frozen node, or the index build of a killed one.
     */
    public Uni<?> takeOver(int space, int key) {
        String evict = """
                SELECT pg_terminate_backend(pid, 5000) FROM pg_locks
                WHERE locktype = 'advisory' AND classid::bigint = $1 AND objid::bigint = $2 AND objsubid = 2 AND granted
                  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                """;
        return list(evict, Function.identity(), (long) space, (long) key)
                .chain(() -> list("SELECT pg_advisory_lock($1, $2)::text", Function.identity(), space, key));
    }

    /**
     * Cancels the running statement first, because the server would not notice the closed connection until that
     * statement ends.
     */
    void close() {
        if (busy) {
            connection.cancelRequest();
        }
        connection.close();
    }

    private Uni<List<Row>> execute(Duration timeout, String script) {
        return send(timeout, () -> connection.query(script).execute());
    }

    private static String limits(Duration statementTimeout, Duration lockTimeout) {
        return "SET LOCAL statement_timeout = %d; SET LOCAL lock_timeout = %d;\n"
                .formatted(statementTimeout.toMillis(), lockTimeout.toMillis());
    }

    private Uni<List<Row>> send(Duration timeout, Supplier<Future<RowSet<Row>>> request) {
        Uni<RowSet<Row>> answer = fromFuture(() -> {
            busy = true;
            return request.get().andThen(result -> busy = false);
        });
        if (!timeout.equals(UNLIMITED)) {
            answer = answer.ifNoItem().after(timeout.plus(NETWORK_ALLOWANCE)).fail();
        }
        return answer.onFailure()
                .transform(failure -> TargetFailure.from(database, failure))
                .map(TargetSession::lastResult);
    }

    private static List<Row> lastResult(RowSet<Row> results) {
        RowSet<Row> last = results;
        for (RowSet<Row> result = results; result != null; result = result.next()) {
            last = result.size() > 0 ? result : last;
        }
        return last.stream().toList();
    }
}
