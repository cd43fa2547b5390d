package dev.holdfast.platform.http;

import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.nio.AbstractNioChannel;
import io.netty.util.AttributeKey;
import io.vertx.core.http.HttpConnection;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;

/**
 * The watch over each connection's <i>backlog</i>: the bytes that were written to it, and that its socket has not taken yet. Twice a
 * second, a connection with a backlog is looked at:
 *
 * <ul>
 *   <li>It is flushed, so that writes complete at the reader's pace. The kernel reports a full socket as writable only when a third of its
 *       buffer is free, which takes a slow reader minutes. But the kernel accepts a write as soon as there is any room.
 *   <li>A client's backlog claims memory. A request and its claims end when its answer has been written, however little of it was sent.
 *   <li>A client that has stalled is cut off. A peer is not, because it may be relaying to a slow reader.
 * </ul>
 */
@Singleton
public class SlowReaders {
    private static final Logger LOG = Logger.getLogger(SlowReaders.class);
    private static final AttributeKey<Boolean> TO_PEER = AttributeKey.valueOf(SlowReaders.class, "to-peer");
    private static final long EVERY_MILLIS = 500;

    /** A backlog up to this size is kept even if its claim is refused. A streamed answer never has a larger one. */
    private static final long SMALL_BYTES = 1 << 20;

    private final MemoryBudget budget;

    SlowReaders(MemoryBudget budget) {
        this.budget = budget;
    }

    void register(@Observes Router router) {
        router.route().order(Integer.MIN_VALUE).handler(this::attach);
    }

    /** Exempts a connection from the limits for clients. Its other end must have proved that it is a peer. */
    public static void markAsPeer(HttpConnection connection) {
        Streams.channel(connection).attr(TO_PEER).set(true);
    }

    /** Only a client that pipelines can begin a request behind a backlog. Its answers could pile up without end, even without a token. */
    private void attach(RoutingContext context) {
        HttpConnection connection = context.request().connection();
        Channel channel = Streams.channel(connection);
        Backlog backlog = channel.pipeline().get(Backlog.class);
        if (backlog == null) {
            backlog = new Backlog(connection, channel, budget.claim());
            channel.pipeline().addFirst(backlog);
        }
        if (backlog.size() > SMALL_BYTES) {
            Streams.breakOff(connection);
        } else {
            context.next();
        }
    }

    /** One connection's handler. It runs only on that connection's event loop. */
    private static final class Backlog extends ChannelOutboundHandlerAdapter {
        private final ReadProgress progress = new ReadProgress();
        private final HttpConnection connection;
        private final Channel channel;
        private final MemoryClaim memory;
        private boolean scheduled;
        private long claimed;

        Backlog(HttpConnection connection, Channel channel, MemoryClaim memory) {
            this.connection = connection;
            this.channel = channel;
            this.memory = memory;
        }

        @Override
        public void write(ChannelHandlerContext context, Object bytes, ChannelPromise promise) {
            if (size() == 0) {
                progress.moved();
            }
            var unused = context.write(bytes, promise);
        }

        @Override
        public void flush(ChannelHandlerContext context) {
            context.flush();
            if (!scheduled && size() > 0) {
                schedule();
            }
        }

        private void schedule() {
            scheduled = true;
            long unsent = unsent();
            var unused = channel.eventLoop().schedule(() -> look(unsent), EVERY_MILLIS, TimeUnit.MILLISECONDS);
        }

        private void look(long unsentBefore) {
            if (channel.isActive() && channel.unsafe() instanceof AbstractNioChannel.NioUnsafe socket) {
                socket.forceFlush();
            }
            if (unsent() < unsentBefore) {
                progress.moved();
            }
            if (!channel.hasAttr(TO_PEER)) {
                cutOffIfCostly();
            }
            scheduled = false;
            if (size() > 0 || claimed > 0) {
                schedule();
            }
        }

        private void cutOffIfCostly() {
            long size = size();
            if (memory.tryTake(size - claimed)) {
                claimed = size;
            } else if (size > SMALL_BYTES) {
                LOG.infof("Cut off a slow client, because other work has the memory for its %d unsent bytes.", size);
                Streams.breakOff(connection);
            }
            if (size > 0 && !progress.movedWithin(Streams.STALL)) {
                Streams.breakOff(connection);
            }
        }

        /** The memory that the backlog takes. A buffer counts whole until its last byte is sent. */
        private long size() {
            ChannelOutboundBuffer waiting = channel.unsafe().outboundBuffer();
            return waiting == null ? 0 : waiting.totalPendingWriteBytes();
        }

        private long unsent() {
            ChannelOutboundBuffer waiting = channel.unsafe().outboundBuffer();
            return waiting == null ? 0 : waiting.totalPendingWriteBytes() - waiting.currentProgress();
        }
    }
}
