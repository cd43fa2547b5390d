package dev.holdfast.storage;

import dev.holdfast.problem.Problem;
import io.smallrye.mutiny.Multi;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads a {@code Multi} on a worker thread, a few chunks ahead. It subscribes at the first read, and cancels on close. */
public final class SubscribingInputStream extends InputStream {
    private static final int AHEAD = 16;

    /** A chunk, a failure, or neither for the end. */
    private record Signal(@Nullable Buffer chunk, @Nullable Throwable failure) {}

    private final BlockingQueue<Signal> signals = new LinkedBlockingQueue<>();
    private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
    private final Multi<Buffer> source;
    private final Duration patience;
    private boolean subscribed;
    private boolean ended;
    private @Nullable Problem failure;
    private Buffer chunk = Buffer.buffer(0);
    private int position;

    SubscribingInputStream(Multi<Buffer> source) {
        this(source, Streams.STALL);
    }

    /** For a source that may be silent for {@code patience}. */
    public SubscribingInputStream(Multi<Buffer> source, Duration patience) {
        this.source = source;
        this.patience = patience;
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

    /** Waits for more, as GZIPInputStream takes 0 for the end. */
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
                            next -> signals.add(new Signal(next, null)),
                            failure -> signals.add(new Signal(null, failure)),
                            () -> signals.add(new Signal(null, null)));
            subscription.join().request(AHEAD);
        }
        while (position == chunk.length() && !ended) {
            // A source fails only once, and whoever reads on must not wait for it again.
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

    private Signal next() throws InterruptedIOException {
        try {
            Signal signal = signals.poll(patience.toMillis(), TimeUnit.MILLISECONDS);
            return signal == null ? new Signal(null, Streams.broken()) : signal;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }
}
