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
 * One connection to PostgreSQL, which can be cut at any moment from the attempt to open it on. The client's own
 * {@code close} will not do: it returns a connection to its pool, or waits for a server that may never answer.
 * Thread-safe.
 */
final class AbortableConnection {
    private final long begunAt = System.nanoTime();
    private final Promise<SqlConnection> ready;
    private volatile @Nullable Channel channel;

    AbortableConnection(Context context) {
        ready = ((ContextInternal) context).promise();
    }

    /** Gives the connection once it may be used. */
    Future<SqlConnection> ready() {
        return ready.future();
    }

    boolean isOlderThan(AbortableConnection other) {
        return begunAt - other.begunAt < 0;
    }

    /** Takes the connection that the attempt has led to, however late. */
    void attach(SqlConnection connection, Runnable whenClosed) {
        // Without a handler, the client prints the server's farewell.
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

    void release(SqlConnection connection) {
        ready.tryComplete(connection);
    }

    /** Fails the attempt with this cause, or else the statements under way. A pool then forgets the connection. */
    void cut(Throwable cause) {
        ready.tryFail(cause);
        closeSocket();
    }

    /** From the front of the pipeline, since the handlers behind it would first wait for their bytes to be sent. */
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
