package dev.holdfast.platform.db;

import io.netty.channel.Channel;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.impl.ContextInternal;
import io.vertx.sqlclient.SqlConnection;
import io.vertx.sqlclient.impl.SocketConnectionBase;
import io.vertx.sqlclient.impl.SqlConnectionInternal;
import org.jspecify.annotations.Nullable;

/**
 * A connection to PostgreSQL that can be aborted at any moment, even while it is being opened. The client's own {@code close} will not do:
 * it returns a connection to its pool, or waits for a server that may never answer. Thread-safe.
 */
final class AbortableConnection {
    private final long begunAt = System.nanoTime();
    private final Promise<SqlConnection> ready;
    private volatile @Nullable Channel channel;

    AbortableConnection(Context context) {
        ready = ((ContextInternal) context).promise();
    }

    /** Completes once the connection is open and checked. */
    Future<SqlConnection> ready() {
        return ready.future();
    }

    boolean isOlderThan(AbortableConnection other) {
        return begunAt - other.begunAt < 0;
    }

    /** Takes charge of the newly opened connection, and closes it if the attempt was aborted meanwhile. */
    void attach(SqlConnection connection, Runnable whenClosed) {
        // Without a handler, the client logs the error with which the server ends a session.
        connection.exceptionHandler(failure -> {});
        Channel own = ((SocketConnectionBase) ((SqlConnectionInternal) connection).unwrap())
                .socket()
                .channelHandlerContext()
                .channel();
        var unused = own.closeFuture().addListener(closed -> whenClosed.run());
        channel = own;
        if (ready().failed()) {
            closeSocket();
        }
    }

    void markReady(SqlConnection connection) {
        ready.tryComplete(connection);
    }

    /** Fails the attempt to connect with this cause, or else fails the running statements. A pool then drops the connection. */
    void abort(Throwable cause) {
        ready.tryFail(cause);
        closeSocket();
    }

    /** Closes at the front of Netty's pipeline, because the later handlers would first wait for their bytes to be sent. */
    private void closeSocket() {
        Channel own = channel;
        if (own != null) {
            own.eventLoop().execute(() -> {
                if (own.isOpen()) {
                    var unused = own.pipeline().firstContext().close();
                }
            });
        }
    }
}
