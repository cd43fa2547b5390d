package dev.holdfast.disk.pack;

import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import java.time.Duration;

/**
 * What one pack may ask of a node's memory, and its part of what all may take together. Each limit is checked before the
 * memory is taken. Not thread-safe.
 */
public final class PackLimits implements AutoCloseable {

    /** Its entry in the index, its delta and its links, while the pack is checked. */
    private static final int BYTES_PER_OBJECT = 192;

    /** A base, a delta and its result. */
    public static final int DELTA_COPIES = 3;

    /** The deepest that Git writes. */
    private static final int MAX_DELTA_DEPTH = 4095;

    private static final Duration MEMORY_WAIT = Duration.ofSeconds(30);

    private final MemoryClaim memory;
    private final long capacity;
    private final long maxObjects;
    private final long maxInMemory;
    private final long maxTogether;
    private final int maxDepth;
    private long objects;
    private long peak;
    private long waiting;
    private long claimed;
    private boolean waits;

    /** A replica's or a backup's pack is refused only if it cannot fit, as its history has been accepted once. */
    PackLimits(Quarantine.Origin origin, MemoryBudget budget) {
        boolean client = origin == Quarantine.Origin.CLIENT;
        this.memory = budget.claim();
        this.capacity = budget.capacity();
        long heap = Runtime.getRuntime().maxMemory();
        this.maxObjects = heap / (client ? 256 : 128);
        this.maxInMemory = heap / (client ? 5 : 2);
        this.maxTogether = client ? capacity : Long.MAX_VALUE;
        this.maxDepth = client ? MAX_DELTA_DEPTH : Integer.MAX_VALUE;
    }

    /** For a pack that would have to be sent again: its first claim waits a while if other work has the memory. */
    public void waitForMemory() {
        waits = true;
    }

    void checkObjects(long count) {
        if (count > maxObjects) {
            throw ErrorCode.TOO_LARGE.because("The pack has " + count + " objects, and this node's memory allows "
                    + maxObjects + ". Push the history in parts, or give the node more memory.");
        }
        objects = count;
        charge();
    }

    /** For each commit, tree, tag, delta, or file that is a delta's base or result. Other files stream. */
    public void checkInMemory(long bytes) {
        if (Long.compareUnsigned(bytes, maxInMemory) > 0) {
            throw ErrorCode.TOO_LARGE.because(
                    "The pack has an object that must be rebuilt in memory, and this node's memory allows "
                            + maxInMemory
                            + " bytes for one. If it is a large file, set core.bigFileThreshold to 16m, run git repack -adf, and push again.");
        }
        if (waiting + bytes * DELTA_COPIES > peak) {
            peak = waiting + bytes * DELTA_COPIES;
            charge();
        }
    }

    /** The bases that wait for further deltas count toward each {@link #checkInMemory} from now on. */
    void setWaiting(long bytes) {
        waiting = bytes;
    }

    void checkDepth(int depth) {
        if (depth > maxDepth) {
            throw ErrorCode.TOO_LARGE.because(
                    "The pack has a chain of over " + maxDepth + " deltas. Repack it with git repack -adf.");
        }
    }

    @Override
    public void close() {
        memory.close();
    }

    private void charge() {
        long bytes = objects * BYTES_PER_OBJECT + peak;
        if (bytes > maxTogether) {
            throw ErrorCode.TOO_LARGE.because(
                    "The pack's objects and deltas together need more than the " + maxTogether
                            + " bytes that this node's memory allows. Push the history in parts, or run git repack -adf --depth=1 first.");
        }
        long needed = Math.min(capacity, bytes);
        // Only a pack that holds nothing waits, or two could wait for each other.
        if (!(waits && claimed == 0 && takeWhenFree(needed))) {
            memory.take(needed - claimed);
        }
        claimed = needed;
    }

    private boolean takeWhenFree(long bytes) {
        try {
            return memory.tryTakeWithin(bytes, MEMORY_WAIT.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
