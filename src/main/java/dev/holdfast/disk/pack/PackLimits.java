package dev.holdfast.disk.pack;

import dev.holdfast.disk.deltas.DeltaResolver;
import dev.holdfast.disk.deltas.DeltaSizes;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.time.Duration;

/**
 * The limits on the memory that parsing one pack may take, and the pack's claim on the node's memory budget. Each limit is checked before
 * the memory is allocated. Thread-safe.
 */
public final class PackLimits implements AutoCloseable {

    /** What the parser keeps for each object: its index entry, its delta and its links. */
    private static final int BYTES_PER_OBJECT = 192;

    /** The longest chain of deltas that Git writes. */
    private static final int MAX_DELTA_DEPTH = 4095;

    private static final Duration MEMORY_WAIT = Duration.ofSeconds(30);

    private final MemoryClaim memory;
    private final long capacity;
    private final long maxObjects;
    private final long maxInMemory;
    private final long maxTotal;
    private final boolean client;
    private long objects;
    private long peak;
    private long claimed;
    private boolean mayWait;

    /** A replica's or a backup's pack is refused only if it cannot fit in memory, because its history was accepted before. */
    PackLimits(PackOrigin origin, MemoryBudget budget) {
        this.client = origin == PackOrigin.CLIENT;
        this.memory = budget.claim();
        this.capacity = budget.capacity();
        long heap = Runtime.getRuntime().maxMemory();
        this.maxObjects = client ? objectsWithinBudget() : heap / 128;
        this.maxInMemory = heap / (client ? 5 : 2);
        this.maxTotal = client ? capacity : Long.MAX_VALUE;
    }

    /** The most objects that a pack can have if checking it is to stay within the memory budget. */
    public static int objectsWithinBudget() {
        return (int) Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() / 256);
    }

    /** Lets the first claim wait a while if other work has the memory. This suits a pack that would be costly to send again. */
    public synchronized void waitForMemory() {
        mayWait = true;
    }

    synchronized void checkObjects(long count) {
        if (count > maxObjects) {
            throw ErrorCode.TOO_LARGE.because("The pack has " + count + " objects, and this node's memory allows "
                    + maxObjects + ". Push the history in parts, or give the node more memory.");
        }
        objects = count;
        charge(peak);
    }

    /** Checks and claims the memory for a commit, a tree, a tag, a delta, or a delta's base or result. Other blobs are streamed. */
    public void checkInMemory(long bytes) {
        checkInMemory(bytes, 0);
    }

    /** The same, while bases of this size in all are held for later deltas. */
    synchronized void checkInMemory(long bytes, long waitingBytes) {
        if (Long.compareUnsigned(bytes, maxInMemory) > 0) {
            throw ErrorCode.TOO_LARGE.because(
                    "The pack has an object that must be rebuilt in memory, and this node's memory allows "
                            + maxInMemory
                            + " bytes for one. If it is a large file, set core.bigFileThreshold to 16m, run git repack -adf, and push again.");
        }
        long wanted = waitingBytes + bytes * DeltaResolver.COPIES;
        if (wanted > peak) {
            charge(wanted);
            // Raised only now, so that another thread cannot rely on a claim that has failed.
            peak = wanted;
        }
    }

    /** A client's delta must be one that Git can apply, or no clone could get its object. */
    void checkDelta(byte[] delta, int baseBytes, int depth) throws IOException {
        if (client && depth > MAX_DELTA_DEPTH) {
            throw ErrorCode.TOO_LARGE.because(
                    "The pack has a chain of over " + MAX_DELTA_DEPTH + " deltas. Repack it with git repack -adf.");
        }
        if (client) {
            DeltaSizes.check(delta, baseBytes);
        }
    }

    /** A client's delta that names its base by position must come after that base. JGit lets the distance overflow. */
    void checkBasePosition(long base, long delta) throws IOException {
        if (client && (base <= 0 || base >= delta)) {
            throw new IOException("a delta's base does not lie before it");
        }
    }

    @Override
    public void close() {
        memory.close();
    }

    private void charge(long inMemory) {
        long bytes = objects * BYTES_PER_OBJECT + inMemory;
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
