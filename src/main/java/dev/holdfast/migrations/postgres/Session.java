package dev.holdfast.migrations.postgres;

import dev.holdfast.db.Futures;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.pgclient.PgConnection;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.RowSet;
import io.vertx.sqlclient.Tuple;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * One connection to a migration's database. Every transaction is sent as a single message, so it costs one round trip,
 * and a node that freezes cannot leave it open with its locks held. Each failure is a {@link TargetFailure}.
 */
public final class Session {
    /** The statement timeout of work that has to read a whole table or index. */
    public static final Duration UNLIMITED = Duration.ZERO;

    private static final Duration NETWORK_ALLOWANCE = Duration.ofSeconds(15);
    private static final Duration CATALOG_TIMEOUT = Duration.ofSeconds(10);

    /**
     * The formats are those in which every key's text reads back as the same value. With {@code row_security} off, a
     * policy that would hide rows is an error. The search path stays the role's, because the table's triggers may rely
     * on it; a migration's own statements name the schema of each table, type and operator that they need.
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
     * Who answers on the connection.
     *
     * @param pooled whether the process is another than the connection's greeting named
     */
    record Backend(int pid, boolean pooled, int version, boolean standby) {}

    private final String database;
    private final PgConnection connection;
    private volatile boolean busy;

    Session(String database, PgConnection connection) {
        this.database = database;
        this.connection = connection;
        // Without a handler, the client prints the server's farewell. The next statement reports the loss anyway.
        connection.exceptionHandler(failure -> {});
    }

    /** Leaves nothing behind in the session, which a pooler might give to another client. */
    Uni<Backend> backend() {
        String question = "SELECT pg_backend_pid(), current_setting('server_version_num')::int, pg_is_in_recovery()";
        return send(CATALOG_TIMEOUT, () -> connection.query(question).execute())
                .map(rows -> rows.get(0))
                .map(row -> new Backend(
                        row.getInteger(0),
                        row.getInteger(0) != connection.processId(),
                        row.getInteger(1),
                        row.getBoolean(2)));
    }

    Uni<?> configure() {
        return send(CATALOG_TIMEOUT, () -> connection.query(SETTINGS).execute());
    }

    /** A quick read, such as of the catalog. */
    public <T> Uni<List<T>> list(String sql, Function<Row, T> mapper, Object... arguments) {
        return send(CATALOG_TIMEOUT, () -> connection.preparedQuery(sql).execute(Tuple.from(arguments)))
                .map(rows -> rows.stream().map(mapper).toList());
    }

    /** As {@link #list}, for a statement that always gives a row. */
    public <T> Uni<T> one(String sql, Function<Row, T> mapper, Object... arguments) {
        return list(sql, mapper, arguments).map(items -> items.get(0));
    }

    /** Runs the statements as one transaction, and gives the rows of the last that has any. */
    public Uni<List<Row>> transact(Duration statementTimeout, Duration lockTimeout, String statements) {
        String script = limits(statementTimeout, lockTimeout) + statements;
        return send(statementTimeout, () -> connection.query(script).execute());
    }

    /** How a rehearsal treats a row that another transaction changes meanwhile. */
    public enum Isolation {
        /** The statement works on the new version of the row, as a real batch does. */
        READ_COMMITTED,
        /** The statement fails with {@link Fault#LOCK}, so the application's writes cannot distort its result. */
        REPEATABLE_READ
    }

    /** As {@link #transact}, but checks deferred constraints and then rolls back. */
    public Uni<List<Row>> rehearse(
            Isolation isolation, Duration statementTimeout, Duration lockTimeout, String statements) {
        String script = "BEGIN ISOLATION LEVEL %s; %s%s;\nSET CONSTRAINTS ALL IMMEDIATE; ROLLBACK"
                .formatted(isolation.name().replace('_', ' '), limits(statementTimeout, lockTimeout), statements);
        return send(statementTimeout, () -> connection.query(script).execute())
                .onFailure(failure -> !Fault.UNAVAILABLE.caused(failure))
                .call(() ->
                        send(CATALOG_TIMEOUT, () -> connection.query("ROLLBACK").execute()));
    }

    /** Runs a {@code CONCURRENTLY} statement, which cannot be part of a transaction, for as long as it takes. */
    public Uni<Void> concurrently(Duration lockTimeout, String statement) {
        String limits = "SET statement_timeout = 0; SET lock_timeout = " + lockTimeout.toMillis();
        return send(CATALOG_TIMEOUT, () -> connection.query(limits).execute())
                .chain(() -> send(UNLIMITED, () -> connection.query(statement).execute()))
                .chain(() -> configure().replaceWithVoid());
    }

    /**
     * Makes this the only session that works under the given pair of numbers. An earlier one is ended, be it a frozen
     * node's or the index build of a killed one, so that nothing it sends later can take effect.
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

    /** The server would not notice a closed connection before its statement ends, so that is cancelled first. */
    void close() {
        if (busy) {
            connection.cancelRequest();
        }
        connection.close();
    }

    private static String limits(Duration statementTimeout, Duration lockTimeout) {
        return "SET LOCAL statement_timeout = %d; SET LOCAL lock_timeout = %d;\n"
                .formatted(statementTimeout.toMillis(), lockTimeout.toMillis());
    }

    private Uni<List<Row>> send(Duration timeout, Supplier<Future<RowSet<Row>>> request) {
        Uni<RowSet<Row>> answer = Futures.uni(() -> {
            busy = true;
            return request.get().andThen(result -> busy = false);
        });
        if (!timeout.equals(UNLIMITED)) {
            answer = answer.ifNoItem().after(timeout.plus(NETWORK_ALLOWANCE)).fail();
        }
        return answer.onFailure()
                .transform(failure -> TargetFailure.from(database, failure))
                .map(Session::lastResult);
    }

    private static List<Row> lastResult(RowSet<Row> results) {
        RowSet<Row> last = results;
        for (RowSet<Row> result = results; result != null; result = result.next()) {
            last = result.size() > 0 ? result : last;
        }
        List<Row> rows = new ArrayList<>();
        last.forEach(rows::add);
        return rows;
    }
}
