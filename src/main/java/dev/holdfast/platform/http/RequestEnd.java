package dev.holdfast.platform.http;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.ext.web.RoutingContext;
import java.util.concurrent.TimeUnit;

/**
 * The moment at which a request is over: its answer has ended, or its connection has. Whatever a request holds is given back then. Use
 * this instead of Vert.x's end handlers. Those never run if they are added late, nor for a pipelined request whose connection has closed.
 */
public final class RequestEnd {
    private static final String KEY = RequestEnd.class.getName();

    private RequestEnd() {}

    /** Runs the step once, and at once if the request is over already. The request then lets go of all that the step refers to. */
    public static void whenOver(RoutingContext context, Runnable step) {
        Future<Void> over = context.get(KEY);
        if (over == null) {
            over = watch(context);
            context.put(KEY, over);
        }
        over.onComplete(ended -> step.run());
    }

    /** A request's admission is the first to ask, so the answer has not ended yet. */
    private static Future<Void> watch(RoutingContext context) {
        Promise<Void> over = Promise.promise();
        context.addEndHandler(ended -> over.tryComplete());
        Channel channel = Streams.channel(context.request().connection());
        // The delay lets Vert.x go first, so that the steps find the response marked as closed.
        ChannelFutureListener onClose = closed -> {
            var unused = channel.eventLoop().schedule(() -> over.tryComplete(), 1, TimeUnit.MILLISECONDS);
        };
        var unused = channel.closeFuture().addListener(onClose);
        return over.future().onComplete(ended -> {
            var unusedToo = channel.closeFuture().removeListener(onClose);
        });
    }
}
