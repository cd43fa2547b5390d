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
 * Only a new connection shows that PostgreSQL's address has moved, and busy pools open none. So this opens one every two
 * seconds, for {@link DatabaseConnections} to judge.
 *
 * <p>The server may also stay the same while the way to it dies, as when a load balancer fails over. The sign of that is
 * that the connection before is silent although the new one works. A server that is merely slow gives no such sign, and
 * keeps its connections.
 */
@Singleton
class FailoverWatch {
    private static final Duration PATIENCE = Duration.ofMillis(1500);

    private final AtomicReference<@Nullable SqlConnection> latest = new AtomicReference<>();
    private final Vertx vertx;
    private final DatabaseConnections connections;
    private final PgConnectOptions options;

    FailoverWatch(Vertx vertx, DatabaseConnections connections) {
        this.vertx = vertx;
        this.connections = connections;
        this.options = connections.options();
    }

    /** Rounds may overlap, so that one which hangs on a frozen server does not delay the next. Health reports failures. */
    @Scheduled(every = "2s")
    Uni<Void> look() {
        return fromFuture(() -> {
            AbortableConnection link =
                    connections.link(VertxContext.getRootContext(vertx.getOrCreateContext()), options, "");
            return link.ready()
                    .compose(fresh -> compare(latest.getAndSet(fresh), link))
                    .otherwiseEmpty();
        });
    }

    private Future<Void> compare(@Nullable SqlConnection before, AbortableConnection fresh) {
        if (before == null) {
            return Future.succeededFuture();
        }
        return before.query("SELECT")
                .execute()
                .timeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .andThen(answer -> {
                    if (answer.cause() instanceof TimeoutException) {
                        connections.cut(link -> link.isOlderThan(fresh), "PostgreSQL answers on new connections only");
                    }
                    before.close();
                })
                .mapEmpty();
    }
}
