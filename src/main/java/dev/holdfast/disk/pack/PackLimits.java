package dev.holdfast.disk.pack;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import java.time.Duration;

/**
 * The limits on the memory that parsing one pack may take, and the pack's claim on the node's memory budget. Each limit is checked before
 * the memory is allocated. Not thread-safe.
 */
public final class PackLimits implements AutoCloseable {

    /** What the parser keeps for each object: its index entry, its delta and its links. */
    private static final int BYTES_PER_OBJECT = 192;

    /** Resolving a delta holds three things at once: the base, the delta and the result. */
    public static final int DELTA_COPIES = 3;

    /** The longest chain of deltas that Git writes. */
    private static final int MAX_DELTA_DEPTH = 4095;

    private static final Duration MEMORY_WAIT = Duration.ofSeconds(30);

    private final MemoryClaim memory;
    private final long capacity;
    private final long maxObjects;
    private final long maxInMemory;
    private final long maxTotal;
    private final int maxDepth;
    private long objects;
    private long peak;
    private long waitingBytes;
    private long claimed;
    private boolean mayWait;

    /** A replica's or a backup's pack is refused only if it cannot fit in memory, because its history was accepted before. */
    PackLimits(PackOrigin origin, MemoryBudget budget) {
        boolean client = origin == PackOrigin.CLIENT;
        this.memory = budget.claim();
        this.capacity = budget.capacity();
        long heap = Runtime.getRuntime().maxMemory();
        this.maxObjects = client ? objectsWithinBudget() : heap / 128;
        this.maxInMemory = heap / (client ? 5 : 2);
        this.maxTotal = client ? capacity : Long.MAX_VALUE;
        this.maxDepth = client ? MAX_DELTA_DEPTH : Integer.MAX_VALUE;
    }

    /** The most objects that a pack can have if checking it is to stay within the memory budget. */
    public static int objectsWithinBudget() {
        return (int) Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() / 256);
    }

    /** Lets the first claim wait a while if other work has the memory. This suits a pack that would be costly to send again. */
    public void waitForMemory() {
        mayWait = true;
    }

    void checkObjects(long count) {
        if (count > maxObjects) {
            throw ErrorCode.TOO_LARGE.because("The pack has " + count + " objects, and this node's memory allows "
                    + maxObjects + ". Push the history in parts, or give the node more memory.");
        }
        objects = count;
        charge();
    }

    /** Checks and claims the memory for a commit, a tree, a tag, a delta, or a delta's base or result. Other blobs are streamed. */
    public void checkInMemory(long bytes) {
        if (Long.compareUnsigned(bytes, maxInMemory) > 0) {
            throw ErrorCode.TOO_LARGE.because(
                    "The pack has an object that must be rebuilt in memory, and this node's memory allows "
                            + maxInMemory
                            + " bytes for one. If it is a large file, set core.bigFileThreshold to 16m, run git repack -adf, and push again.");
        }
        if (waitingBytes + bytes * DELTA_COPIES > peak) {
            peak = waitingBytes + bytes * DELTA_COPIES;
            charge();
        }
    }

    /** Sets the size of the bases that are held for later deltas. It counts toward each following {@link #checkInMemory}. */
    void setWaiting(long bytes) {
        waitingBytes = bytes;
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
        if (bytes > maxTotal) {
            throw ErrorCode.TOO_LARGE.because(
                    "The pack's objects and deltas together need more than the " + maxTotal
                            + " bytes that this node's memory allows. Push the history in parts, or run git repack -adf --depth=1 first.");
        }
        long needed = Math.min(capacity, bytes);
        // Only a pack that holds none of the budget yet may wait. Otherwise two packs could wait for each other.
        if (!(mayWait && memory.holdsNothing() && takeWhenFree(needed - claimed))) {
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
