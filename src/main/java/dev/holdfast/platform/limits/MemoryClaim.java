package dev.holdfast.platform.limits;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;

/** The part of the {@link MemoryBudget} that one piece of work holds. Closing the claim gives all its memory back. Thread-safe. */
public final class MemoryClaim implements AutoCloseable {
    /**
     * A claim is counted in whole steps, rounded down. So a small request is never refused because of a large one. The limit on requests in
     * flight bounds the memory that goes uncounted.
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

    /** Takes the memory if it is free, or if emptying the caches frees it. */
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

    /** As {@link #tryTake}, but blocks for up to {@code millis} while other work has the memory. */
    public boolean tryTakeWithin(long more, long millis) throws InterruptedException {
        if (tryTake(more)) {
            return true;
        }
        budget.awaitFree(more, millis);
        return tryTake(more);
    }

    /** Takes the memory only if it is free. A cache uses this, so that it empties no other cache. */
    public synchronized boolean takeIfFree(long more) {
        long counted = ((bytes + more) / STEP - bytes / STEP) * STEP;
        if (closed) {
            // The work has ended, so nothing is counted: nobody would give the memory back.
            return true;
        }
        if (counted != 0 && !budget.add(counted)) {
            return false;
        }
        bytes += more;
        return true;
    }

    /** Whether the claim is still too small to count against the budget. */
    public synchronized boolean holdsNothing() {
        return bytes < STEP;
    }

    public synchronized void giveBack(long fewer) {
        takeIfFree(-Math.min(fewer, bytes));
    }

    /** A stream that claims {@code factor} bytes for each byte read. It is for a reader that keeps what it parses. */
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
