package dev.holdfast.platform.limits;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;

/** The part of the {@link MemoryBudget} that one piece of work holds. Closing it gives all of that back. Thread-safe. */
public final class MemoryClaim implements AutoCloseable {
    /**
     * A claim counts in whole steps, rounded down. So a small request is never refused for a large one's sake, and the limit on
     * requests in flight bounds what goes uncounted.
     */
    private static final long STEP = 64 << 10;

    private final MemoryBudget budget;
    private long bytes;
    private boolean closed;

    MemoryClaim(MemoryBudget budget) {
        this.budget = budget;
    }

    /** Fails with {@code too_large} if the claim could never fit, and with {@code resource_exhausted} if other work is in its way. */
    public void take(long more) {
        if (tryTake(more)) {
            return;
        }
        throw fitsAlone(more)
                ? Cause.RESOURCE_EXHAUSTED.because("Other work has the memory that this needs. Try again shortly.")
                : ErrorCode.TOO_LARGE.because("This needs more memory than the " + (budget.capacity() >> 20)
                        + " MiB that this node has for all its work. Ask for less at a time, or give the node more.");
    }

    /** Takes the memory if it is free, or if caches have it. */
    public boolean tryTake(long more) {
        if (takeIfFree(more)) {
            return true;
        }
        if (!fitsAlone(more)) {
            return false;
        }
        budget.emptyCaches();
        return takeIfFree(more);
    }

    /** As {@link #tryTake}, but it blocks for at most so long while other work has the memory. */
    public boolean tryTakeWithin(long more, long millis) throws InterruptedException {
        if (tryTake(more)) {
            return true;
        }
        budget.awaitFree(more, millis);
        return tryTake(more);
    }

    /** For a cache, which displaces nothing. */
    public synchronized boolean takeIfFree(long more) {
        long counted = ((bytes + more) / STEP - bytes / STEP) * STEP;
        if (closed) {
            // The work has been given up, and nobody would give this back.
            return true;
        }
        if (counted != 0 && !budget.add(counted)) {
            return false;
        }
        bytes += more;
        return true;
    }

    public synchronized void giveBack(long fewer) {
        takeIfFree(-Math.min(fewer, bytes));
    }

    /** A stream that takes {@code factor} bytes for each that is read, for a reader that keeps what it parses. */
    public InputStream metering(InputStream in, int factor) {
        return new FilterInputStream(in) {
            @Override
            public int read() throws IOException {
                take(factor);
                return super.read();
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                int count = super.read(into, offset, length);
                take((long) factor * Math.max(count, 0));
                return count;
            }
        };
    }

    @Override
    public synchronized void close() {
        giveBack(bytes);
        closed = true;
    }

    private synchronized boolean fitsAlone(long more) {
        return bytes + more <= budget.capacity();
    }
}
