package dev.holdfast.platform.outbound;

import dev.holdfast.platform.http.Streams;
import io.smallrye.mutiny.Multi;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import java.util.Objects;

/** An answer whose body waits in the socket until it is subscribed to. It has a connection to itself, and must be closed. */
public final class Download implements AutoCloseable {
    private final HttpClientResponse response;
    private final Context eventLoop = Vertx.currentContext();

    /** Call this on the response's event loop, as soon as the response is there. */
    Download(HttpClientResponse response) {
        this.response = response.pause().exceptionHandler(alsoFailsTheEnd -> {});
    }

    public int status() {
        return response.statusCode();
    }

    /** The header's value, which is empty if there is none. */
    public String header(String name) {
        return Objects.toString(response.getHeader(name), "");
    }

    /** The body, for a subscriber on any thread. */
    public Multi<Buffer> body() {
        return Streams.body(response, eventLoop);
    }

    @Override
    public void close() {
        eventLoop.runOnContext(unused -> {
            // Vert.x logs an error if a response breaks without a handler, and a subscriber takes its own away.
            if (!response.end().isComplete()) {
                response.exceptionHandler(closedOnPurpose -> {});
            }
            response.request().connection().close();
        });
    }
}
