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
import io.vertx.pgclient.spi.PgDriver;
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
 * Opens every connection to Holdfast's own database, and keeps them all on one primary. A new connection is set up and
 * checked before anyone uses it, and shows where the address leads now:
 *
 * <ul>
 *   <li>To the same server as before: nothing happens.
 *   <li>To another primary: all other connections are cut. Their server may be frozen, or may answer with stale data.
 *   <li>To a standby, a read-only database or a former primary: it is refused, and the others are cut too.
 * </ul>
 *
 * Thread-safe.
 */
@Singleton
class DatabaseConnections {
    private static final Duration CONNECT_DEADLINE = Duration.ofSeconds(5);

    /** The pools let go of an unused connection earlier, so only one that owes an answer is closed for its silence. */
    private static final int SILENCE_SECONDS = 40;

    private final RateLimitedLog quiet = new RateLimitedLog(DatabaseConnections.class);
    private final Set<AbortableConnection> links = ConcurrentHashMap.newKeySet();
    private final Problem superseded =
            ErrorCode.UNAVAILABLE.because("PostgreSQL's address has moved. Try again shortly.");
    private final Settings settings;
    private final ConnectionFactory factory;
    private volatile @Nullable Primary primary;

    private record Primary(ServerState state, Timeline timeline) {}

    DatabaseConnections(Vertx vertx, Settings settings) {
        this.settings = settings;
        PgConnectOptions options = options();
        this.factory = PgDriver.INSTANCE.createConnectionFactory(vertx, () -> Future.succeededFuture(options));
    }

    PgConnectOptions options() {
        PgConnectOptions options = PostgresUrl.parse(settings.databaseUrl())
                .setCachePreparedStatements(true)
                .setPreparedStatementCacheSqlLimit(8192)
                .addProperty("application_name", "holdfast " + settings.node().name());
        options.setTcpKeepAlive(true).setConnectTimeout((int) CONNECT_DEADLINE.toMillis());
        options.setReadIdleTimeout(SILENCE_SECONDS);
        return options;
    }

    /** For a pool. An attempt that a failover overtakes is made again, so that the request behind it need not fail. */
    Future<SqlConnection> open(Context context, PgConnectOptions options, String ownSettings) {
        return link(context, options, ownSettings)
                .ready()
                .recover(failure -> superseded.equals(failure)
                        ? link(context, options, ownSettings).ready()
                        : Future.failedFuture(failure));
    }

    /** Begins a connection that also runs {@code ownSettings}. Each of its failures is {@code unavailable}. */
    AbortableConnection link(Context context, PgConnectOptions options, String ownSettings) {
        AbortableConnection link = new AbortableConnection(context);
        links.add(link);
        factory.connect(context, options)
                .onSuccess(connection -> link.attach(connection, () -> links.remove(link)))
                .compose(connection -> setUp(connection, ownSettings)
                        .compose(state -> check(link, connection, state))
                        .map(connection))
                .timeout(CONNECT_DEADLINE.toSeconds(), TimeUnit.SECONDS)
                .onComplete(link::release, failure -> {
                    links.remove(link);
                    link.cut(DatabaseFailures.nameOfConnect(failure));
                });
        return link;
    }

    /** Cuts the chosen connections, and logs why if there were any. */
    void cut(Predicate<AbortableConnection> which, String why) {
        List<AbortableConnection> chosen = links.stream().filter(which).toList();
        if (!chosen.isEmpty()) {
            quiet.warn("cut", () -> why + ". Closing " + chosen.size() + " connections");
            chosen.forEach(links::remove);
            chosen.forEach(link -> link.cut(superseded));
        }
    }

    /** The schema stays the one that the first connection found, whatever becomes of the default search path. */
    private Future<ServerState> setUp(SqlConnection connection, String ownSettings) {
        Primary known = primary;
        String schema =
                known == null ? "" : "SET search_path = " + known.state().schema() + ";";
        return connection
                .query(schema + SessionSetup.SCRIPT + ownSettings + ServerState.QUERY)
                .execute()
                .map(results -> ServerState.of(lastRow(results)::getString));
    }

    private Future<?> check(AbortableConnection link, SqlConnection connection, ServerState state) {
        Optional<String> objection = state.objection();
        if (objection.isPresent()) {
            return refuse(link, objection.get());
        }
        return isPrimary(state)
                ? Future.succeededFuture()
                : Timeline.of(connection).compose(timeline -> follow(link, new Primary(state, timeline)));
    }

    private boolean isPrimary(ServerState state) {
        Primary known = primary;
        return known != null && known.state().startedAt().equals(state.startedAt());
    }

    /** Attempts that are under way are cut too, since they may yet be answered by the server of before. */
    private synchronized Future<?> follow(AbortableConnection link, Primary found) {
        if (!links.contains(link)) {
            return Future.failedFuture(superseded);
        }
        Primary known = primary;
        if (known != null && found.timeline().precedes(known.timeline())) {
            return refuse(
                    link,
                    "a former primary, which lacks the writes since its standby was promoted. Point the address at the"
                            + " current one. To go back on purpose, restart the nodes.");
        }
        boolean changed = known != null && !isPrimary(found.state());
        primary = found;
        if (changed) {
            cut(other -> !other.equals(link), "PostgreSQL has restarted or failed over");
        }
        return Future.succeededFuture();
    }

    private Future<?> refuse(AbortableConnection link, String objection) {
        String detail = OperatorSettings.DATABASE_URL + " leads to " + objection;
        quiet.warn("refusal", () -> detail);
        if (links.contains(link)) {
            cut(other -> other.ready().succeeded(), "PostgreSQL's address no longer leads to a usable primary");
        }
        return Future.failedFuture(ErrorCode.UNAVAILABLE.because(detail));
    }

    private static Row lastRow(RowSet<Row> results) {
        return results.next() == null ? results.iterator().next() : lastRow(results.next());
    }
}
