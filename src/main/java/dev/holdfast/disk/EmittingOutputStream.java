package dev.holdfast.disk;

import dev.holdfast.platform.http.ReadProgress;
import dev.holdfast.platform.http.Streams;
import io.smallrye.mutiny.subscription.MultiEmitter;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** An output stream that feeds a {@code Multi}. It blocks the worker thread that writes to it until the subscriber asks for more. */
final class EmittingOutputStream extends OutputStream {
    /** A large write is emitted in chunks of up to this size, because each chunk costs a turn of the event loop. */
    private static final int MAX_CHUNK = 8 * Streams.CHUNK;

    private final MultiEmitter<? super Buffer> emitter;
    private final WaitLimit waitLimit;
    private final Semaphore signal = new Semaphore(0);
    private Buffer chunk = Buffer.buffer();

    EmittingOutputStream(MultiEmitter<? super Buffer> emitter, WaitLimit waitLimit) {
        this.emitter = emitter;
        this.waitLimit = waitLimit;
        emitter.onRequest(count -> signal.release()).onTermination(signal::release);
    }

    @Override
    public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
            int part = Math.min(length - done, MAX_CHUNK - chunk.length());
            chunk.appendBytes(bytes, offset + done, part);
            done += part;
            if (chunk.length() >= Streams.CHUNK) {
                flush();
            }
        }
    }

    @Override
    public void flush() throws IOException {
        if (chunk.length() > 0) {
            awaitDemand();
            emitter.emit(chunk);
            chunk = Buffer.buffer(chunk.length());
        }
    }

    /** Passes the writer's failure on. After the subscriber has cancelled, a failure is only a consequence, and is dropped. */
    void fail(Throwable failure) {
        if (!emitter.isCancelled()) {
            emitter.fail(failure);
        }
    }

    private void awaitDemand() throws InterruptedIOException {
        signal.drainPermits();
        while (emitter.isCancelled() || emitter.requested() <= 0) {
            if (emitter.isCancelled() || !waitLimit.await(this::awaitDemandOrProgress)) {
                throw Streams.broken();
            }
        }
    }

    private boolean awaitDemandOrProgress(long millis) throws InterruptedException {
        long start = System.nanoTime();
        return signal.tryAcquire(millis, TimeUnit.MILLISECONDS)
                || ReadProgress.of(emitter.context())
                        .filter(reader -> reader.movedWithin(Duration.ofNanos(System.nanoTime() - start)))
                        .isPresent();
    }
}
