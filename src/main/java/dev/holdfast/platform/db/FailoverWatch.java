package dev.holdfast.platform.db;

import static dev.holdfast.platform.async.Unis.fromFuture;

import io.quarkus.scheduler.Scheduled;
import io.smallrye.common.vertx.VertxContext;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.SqlConnection;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A background check for a failover of PostgreSQL. Only a new connection shows that the database's address has moved, and busy pools open
 * none. So this class opens one every two seconds, and {@link DatabaseConnections} checks where it leads.
 *
 * <p>The server may also stay the same while the network path to it dies, as when a load balancer fails over. Then the previous connection
 * is silent although the new one works, and all older connections are aborted. A server that is merely slow does not show this sign, and
 * keeps its connections.
 */
@Singleton
class FailoverWatch {
    private static final Duration ANSWER_DEADLINE = Duration.ofMillis(1500);

    private final AtomicReference<@Nullable SqlConnection> latest = new AtomicReference<>();
    private final Vertx vertx;
    private final DatabaseConnections connections;
    private final PgConnectOptions options;

    FailoverWatch(Vertx vertx, DatabaseConnections connections) {
        this.vertx = vertx;
        this.connections = connections;
        this.options = connections.options();
    }

    /**
     * Rounds may overlap, so that a round which hangs on a frozen server does not delay the next. Failures are dropped here, because the
     * readiness check reports them.
     */
    @Scheduled(every = "2s")
    Uni<Void> probe() {
        return fromFuture(() -> {
            AbortableConnection attempt =
                    connections.connect(VertxContext.getRootContext(vertx.getOrCreateContext()), options, "");
            return attempt.ready()
                    .compose(fresh -> checkPrevious(latest.getAndSet(fresh), attempt))
                    .otherwiseEmpty();
        });
    }

    private Future<Void> checkPrevious(@Nullable SqlConnection previous, AbortableConnection fresh) {
        if (previous == null) {
            return Future.succeededFuture();
        }
        return previous.query("SELECT")
                .execute()
                .timeout(ANSWER_DEADLINE.toMillis(), TimeUnit.MILLISECONDS)
                .andThen(answer -> {
                    if (answer.cause() instanceof TimeoutException) {
                        connections.abort(old -> old.isOlderThan(fresh), "PostgreSQL answers on new connections only");
                    }
                    previous.close();
                })
                .mapEmpty();
    }
}
