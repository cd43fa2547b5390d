package dev.holdfast.platform.db;

import dev.holdfast.platform.config.OperatorSettings;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.RowSet;
import io.vertx.sqlclient.SqlConnection;
import io.vertx.sqlclient.spi.ConnectionFactory;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The source of every connection to Holdfast's own database. It keeps them all on one PostgreSQL primary. A new connection is set up
 * and checked before anyone uses it, and shows where the database's address leads now:
 *
 * <ul>
 *   <li>To the same server as before: nothing happens.
 *   <li>To another primary: all other connections are aborted. Their server may be frozen, or may answer with stale data.
 *   <li>To a standby, a read-only database or a former primary: the new connection is refused, and the others are aborted too.
 * </ul>
 *
 * Thread-safe.
 */
@Singleton
class DatabaseConnections {
    private static final Duration CONNECT_DEADLINE = Duration.ofSeconds(5);

    /** The pools close an idle connection sooner than this. So this limit closes only a connection that owes an answer. */
    private static final int READ_IDLE_SECONDS = 40;

    private final RateLimitedLog log = new RateLimitedLog(DatabaseConnections.class);
    private final Set<AbortableConnection> tracked = ConcurrentHashMap.newKeySet();
    private final Problem addressMoved =
            ErrorCode.UNAVAILABLE.because("PostgreSQL's address has moved. Try again shortly.");
    private final Settings settings;
    private final ConnectionFactory factory;
    private volatile @Nullable Primary primary;

    private record Primary(ServerState state, Timeline timeline) {}

    DatabaseConnections(Vertx vertx, Settings settings) {
        this.settings = settings;
        this.factory = new TlsFallbackFactory(vertx, options());
    }

    PgConnectOptions options() {
        PgConnectOptions options = PostgresUrl.parse(settings.databaseUrl())
                .setCachePreparedStatements(true)
                .setPreparedStatementCacheSqlLimit(8192)
                .addProperty("application_name", "holdfast " + settings.node().name());
        options.setTcpKeepAlive(true).setConnectTimeout((int) CONNECT_DEADLINE.toMillis());
        options.setReadIdleTimeout(READ_IDLE_SECONDS);
        return options;
    }

    /** Opens a connection for a pool. An attempt that a failover aborts is repeated once, so that the waiting request need not fail. */
    Future<SqlConnection> open(Context context, PgConnectOptions options, String ownSettings) {
        return connect(context, options, ownSettings)
                .ready()
                .recover(failure -> addressMoved.equals(failure)
                        ? connect(context, options, ownSettings).ready()
                        : Future.failedFuture(failure));
    }

    /** Begins to open a connection, which also runs the SQL in {@code ownSettings}. Every failure is {@code unavailable}. */
    AbortableConnection connect(Context context, PgConnectOptions options, String ownSettings) {
        AbortableConnection attempt = new AbortableConnection(context);
        tracked.add(attempt);
        factory.connect(context, options)
                .onSuccess(connection -> attempt.attach(connection, () -> tracked.remove(attempt)))
                .compose(connection -> setUp(connection, ownSettings)
                        .compose(state -> check(attempt, connection, state))
                        .map(connection))
                .timeout(CONNECT_DEADLINE.toSeconds(), TimeUnit.SECONDS)
                .onComplete(attempt::markReady, failure -> {
                    tracked.remove(attempt);
                    attempt.abort(DatabaseFailures.ofConnect(failure));
                });
        return attempt;
    }

    /** Aborts the chosen connections, and logs why if there were any. */
    void abort(Predicate<AbortableConnection> which, String why) {
        List<AbortableConnection> chosen = tracked.stream().filter(which).toList();
        if (!chosen.isEmpty()) {
            log.warn("abort", () -> why + ". Closing " + chosen.size() + " connections");
            chosen.forEach(tracked::remove);
            chosen.forEach(connection -> connection.abort(addressMoved));
        }
    }

    /** Every connection uses the schema that the first connection found, even if the default search path changes. */
    private Future<ServerState> setUp(SqlConnection connection, String ownSettings) {
        Primary known = primary;
        String schema =
                known == null ? "" : "SET search_path = " + known.state().schema() + ";";
        return connection
                .query(schema + SessionSetup.SCRIPT + ownSettings + ServerState.QUERY)
                .execute()
                .map(results -> ServerState.of(lastRow(results)::getString));
    }

    private Future<?> check(AbortableConnection attempt, SqlConnection connection, ServerState state) {
        Optional<String> objection = state.objection();
        if (objection.isPresent()) {
            return refuse(attempt, objection.get());
        }
        return isKnownPrimary(state)
                ? Future.succeededFuture()
                : Timeline.of(connection).compose(timeline -> switchTo(attempt, new Primary(state, timeline)));
    }

    private boolean isKnownPrimary(ServerState state) {
        Primary known = primary;
        return known != null && known.state().startedAt().equals(state.startedAt());
    }

    /**
     * Records the primary that was found. If it is a new one, all other connections are aborted. That includes connections still being
     * opened, because the old server may yet answer them.
     */
    private synchronized Future<?> switchTo(AbortableConnection attempt, Primary found) {
        if (!tracked.contains(attempt)) {
            return Future.failedFuture(addressMoved);
        }
        Primary known = primary;
        if (known != null && found.timeline().precedes(known.timeline())) {
            return refuse(
                    attempt,
                    "a former primary, which lacks the writes since its standby was promoted. Point the address at the"
                            + " current one. To go back on purpose, restart the nodes.");
        }
        boolean changed = known != null && !isKnownPrimary(found.state());
        primary = found;
        if (changed) {
            abort(other -> !other.equals(attempt), "PostgreSQL has restarted or failed over");
        }
        return Future.succeededFuture();
    }

    private Future<?> refuse(AbortableConnection attempt, String objection) {
        String detail = OperatorSettings.DATABASE_URL + " leads to " + objection;
        log.warn("refusal", () -> detail);
        if (tracked.contains(attempt)) {
            abort(other -> other.ready().succeeded(), "PostgreSQL's address no longer leads to a usable primary");
        }
        return Future.failedFuture(ErrorCode.UNAVAILABLE.because(detail));
    }

    private static Row lastRow(RowSet<Row> results) {
        return results.next() == null ? results.iterator().next() : lastRow(results.next());
    }
}
