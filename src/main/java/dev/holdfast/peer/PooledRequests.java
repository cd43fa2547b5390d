package dev.holdfast.peer;

import dev.holdfast.platform.http.Streams;
import io.netty.util.Attribute;
import io.netty.util.AttributeKey;
import io.vertx.core.http.HttpClientRequest;
import java.lang.ref.WeakReference;

/**
 * Ends requests on pooled connections. Vert.x returns a connection to its pool as soon as the whole answer has arrived, which may be
 * long before that answer is read. Resetting the request or closing its connection would then cut off the connection's next request.
 */
final class PooledRequests {
    /** The reference is weak, so that an idle connection does not keep its last answer in memory. */
    private static final AttributeKey<WeakReference<HttpClientRequest>> LATEST =
            AttributeKey.valueOf("holdfast.peer.request");

    private PooledRequests() {}

    /** Notes that the request has its connection now. Call this before anything of the request is sent. */
    static void begin(HttpClientRequest request) {
        latest(request).set(new WeakReference<>(request));
    }

    /** Resets the request, unless its connection has gone on to another. */
    static void reset(HttpClientRequest request) {
        if (latest(request).get().refersTo(request)) {
            request.reset();
        }
    }

    /** Closes the request's connection, unless that has gone on to another request. */
    static void close(HttpClientRequest request) {
        if (latest(request).get().refersTo(request)) {
            request.connection().close();
        }
    }

    private static Attribute<WeakReference<HttpClientRequest>> latest(HttpClientRequest request) {
        return Streams.channel(request.connection()).attr(LATEST);
    }
}
