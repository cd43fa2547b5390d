package dev.holdfast.platform.http;

import static dev.holdfast.platform.async.Unis.fromFuture;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RequestId;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.smallrye.mutiny.vertx.MultiHelper;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.core.streams.WriteStream;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jboss.resteasy.reactive.RestResponse;

/** Adapters between Vert.x streams and {@code Multi}, with back-pressure. */
public final class Streams {
    public static final int CHUNK = 64 * 1024;
    /** How long the other end may go without sending or taking a byte. */
    public static final Duration STALL = Duration.ofSeconds(60);

    /** Chunks are written in slices of this size, and each written slice counts as {@link ReadProgress}. */
    private static final int SLICE = CHUNK / 2;

    private Streams() {}

    /**
     * The body of a paused response, for a subscriber on any thread. Vert.x refuses a subscriber to a response that has broken already,
     * and Mutiny would never tell that subscriber. On the response's event loop, it cannot break between the check and the subscription.
     */
    public static Multi<Buffer> body(HttpClientResponse paused, Context eventLoop) {
        Future<Void> end = paused.end();
        return Multi.createFrom()
                .<Buffer>deferred(
                        () -> end.failed() ? Multi.createFrom().failure(end.cause()) : MultiHelper.toMulti(paused))
                .runSubscriptionOn(step -> RequestId.runOn(eventLoop, step));
    }

    /** The request's body, which waits in the socket until it is subscribed to. */
    public static Multi<Buffer> body(HttpServerRequest request) {
        request.pause();
        // A request that closed before it had a subscriber would never report an end or a failure.
        Multi<Buffer> chunks = Multi.createFrom()
                .deferred(() -> request.response().closed()
                        ? Multi.createFrom().failure(broken())
                        : MultiHelper.toMulti(request));
        return chunks.onSubscription().invoke(() -> {
            if ("100-continue".equalsIgnoreCase(request.getHeader("Expect"))) {
                request.response().writeContinue();
            }
        });
    }

    /** Writes each chunk once the chunk before it has been sent. This does not end the stream. */
    public static Uni<Void> write(Multi<Buffer> chunks, WriteStream<Buffer> stream) {
        return write(chunks, stream, new ReadProgress());
    }

    /** As {@link #write(Multi, WriteStream)}, for a reader whose progress is also learned in another way. */
    public static Uni<Void> write(Multi<Buffer> chunks, WriteStream<Buffer> stream, ReadProgress progress) {
        Uni<Void> writing = chunks.call(chunk -> fromFuture(
                                () -> unlessStalled(writeSlices(chunk, stream, progress), progress))
                        .onFailure()
                        .transform(failure -> broken()))
                .onItem()
                .ignoreAsUni();
        return Uni.createFrom().emitter(emitter -> {
            Cancellable running = writing.subscribe().with(progress.asContext(), emitter::complete, emitter::fail);
            emitter.onTermination(running::cancel);
        });
    }

    private static Future<Void> writeSlices(Buffer chunk, WriteStream<Buffer> stream, ReadProgress progress) {
        progress.moved();
        int from = 0;
        for (; chunk.length() - from >= 2 * SLICE; from += SLICE) {
            stream.write(chunk.slice(from, from + SLICE)).onSuccess(left -> progress.moved());
        }
        return stream.write(chunk.slice(from, chunk.length()));
    }

    private static Future<Void> unlessStalled(Future<Void> written, ReadProgress progress) {
        return written.timeout(Math.max(1, STALL.minus(progress.idleTime()).toMillis()), TimeUnit.MILLISECONDS)
                .recover(failure -> !written.failed() && progress.movedWithin(STALL)
                        ? unlessStalled(written, progress)
                        : Future.failedFuture(failure));
    }

    /**
     * Answers with what {@code sending} writes to the response. This bypasses Jakarta REST, which would end a failed stream as if it were
     * complete. The returned {@code Uni} completes when the response has ended. If the client leaves first, {@code sending} is cancelled.
     */
    public static <T> Uni<RestResponse<T>> respond(RoutingContext context, Uni<Void> sending) {
        return Uni.createFrom().emitter(over -> {
            RequestEnd.whenOver(context, () -> over.complete(RestResponse.ok()));
            Cancellable running = sending.subscribe()
                    .with(sent -> context.response().end(), failure -> ProblemResponses.send(context, failure));
            over.onTermination(running::cancel);
        });
    }

    /** The Netty channel that carries a connection. */
    public static Channel channel(HttpConnection connection) {
        return ((ConnectionBase) connection).channel();
    }

    /**
     * Resets a connection at once, whereas Vert.x would wait until all that was written has been sent. An orderly close would also tell a
     * client of HTTP/1.0 that the answer is complete.
     */
    static void breakOff(HttpConnection connection) {
        ChannelHandlerContext socket = ((ConnectionBase) connection).channelHandlerContext();
        socket.executor().execute(() -> {
            if (socket.channel().isOpen()) {
                socket.channel().config().setOption(ChannelOption.SO_LINGER, 0);
                var unused = socket.close();
            }
        });
    }

    /** A failure of the other end of a transfer. It says nothing about the replica that was being read or written. */
    public static Problem broken() {
        return Cause.UNAVAILABLE.because("The other end of a transfer went away, or stalled.");
    }
}
