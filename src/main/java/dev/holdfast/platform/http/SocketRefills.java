package dev.holdfast.platform.http;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.nio.AbstractNioChannel;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.concurrent.TimeUnit;

/**
 * A handler that keeps the send buffers of slow readers full, so that writes complete at the reader's pace. The kernel reports a full
 * socket as writable only when a third of its buffer is free, which takes a slow reader minutes. But the kernel accepts a write as soon as
 * there is any room. So a connection with bytes waiting is flushed twice a second.
 */
@Singleton
class SocketRefills {
    private static final long EVERY_MILLIS = 500;

    void register(@Observes Router router) {
        router.route().order(Integer.MIN_VALUE).handler(SocketRefills::attach);
    }

    private static void attach(RoutingContext context) {
        if (context.request().connection() instanceof ConnectionBase connection
                && connection.channel().pipeline().get(Refill.class) == null) {
            connection.channel().pipeline().addFirst(new Refill());
        }
        context.next();
    }

    /** One connection's handler. It runs only on that connection's event loop. */
    private static final class Refill extends ChannelOutboundHandlerAdapter {
        private boolean scheduled;

        @Override
        public void flush(ChannelHandlerContext context) {
            context.flush();
            scheduleIfBehind(context.channel());
        }

        private void scheduleIfBehind(Channel channel) {
            ChannelOutboundBuffer waiting = channel.unsafe().outboundBuffer();
            if (!scheduled && waiting != null && !waiting.isEmpty()) {
                scheduled = true;
                var unused = channel.eventLoop().schedule(() -> refill(channel), EVERY_MILLIS, TimeUnit.MILLISECONDS);
            }
        }

        private void refill(Channel channel) {
            scheduled = false;
            if (channel.isActive() && channel.unsafe() instanceof AbstractNioChannel.NioUnsafe socket) {
                socket.forceFlush();
                scheduleIfBehind(channel);
            }
        }
    }
}
