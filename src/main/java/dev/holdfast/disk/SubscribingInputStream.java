package dev.holdfast.disk;

import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.Streams;
import io.smallrye.mutiny.Multi;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Flow;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An input stream over a {@code Multi}, for a worker thread. It subscribes at the first read, and cancels when it is closed. */
public final class SubscribingInputStream extends InputStream {
    private static final int CHUNKS_AHEAD = 16;

    /** What the source sent: a chunk or a failure. A signal with neither marks the end. */
    private record Signal(@Nullable Buffer chunk, @Nullable Throwable failure) {}

    private final Queue<Signal> signals = new ConcurrentLinkedQueue<>();
    private final Semaphore arrivals = new Semaphore(0);
    private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
    private final Multi<Buffer> source;
    private final WaitLimit waitLimit;
    private boolean subscribed;
    private boolean ended;
    private @Nullable Problem failure;
    private Buffer chunk = Buffer.buffer(0);
    private int position;

    /** A read fails if the source sends nothing for {@code maxSilence}. */
    public SubscribingInputStream(Multi<Buffer> source, Duration maxSilence) {
        this(source, WaitLimit.of(maxSilence));
    }

    SubscribingInputStream(Multi<Buffer> source, WaitLimit waitLimit) {
        this.source = source;
        this.waitLimit = waitLimit;
    }

    @Override
    public int read() throws IOException {
        return fill() ? chunk.getByte(position++) & 0xff : -1;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        if (length == 0 || !fill()) {
            return length == 0 ? 0 : -1;
        }
        int count = Math.min(length, chunk.length() - position);
        chunk.getBytes(position, position + count, bytes, offset);
        position += count;
        return count;
    }

    /** Blocks until there are bytes, because {@code GZIPInputStream} takes a result of 0 for the end of the stream. */
    @Override
    public int available() throws IOException {
        return fill() ? chunk.length() - position : 0;
    }

    @Override
    public void close() {
        if (subscribed && !ended) {
            subscription.join().cancel();
        }
    }

    private boolean fill() throws InterruptedIOException {
        if (!subscribed) {
            subscribed = true;
            source.subscribe()
                    .with(
                            subscription::complete,
                            next -> arrive(new Signal(next, null)),
                            failure -> arrive(new Signal(null, failure)),
                            () -> arrive(new Signal(null, null)));
            subscription.join().request(CHUNKS_AHEAD);
        }
        while (position == chunk.length() && !ended) {
            // The source signals its failure only once. Later reads get the same failure instead of waiting.
            Signal signal = failure == null ? next() : new Signal(null, failure);
            if (signal.failure() != null) {
                failure = signal.failure() instanceof Problem problem ? problem : Streams.broken();
                throw failure;
            }
            ended = signal.chunk() == null;
            chunk = Objects.requireNonNullElse(signal.chunk(), Buffer.buffer(0));
            position = 0;
            subscription.join().request(1);
        }
        return !ended;
    }

    private void arrive(Signal signal) {
        signals.add(signal);
        arrivals.release();
    }

    private Signal next() throws InterruptedIOException {
        return waitLimit.await(millis -> arrivals.tryAcquire(millis, TimeUnit.MILLISECONDS))
                ? signals.remove()
                : new Signal(null, Streams.broken());
    }
}
