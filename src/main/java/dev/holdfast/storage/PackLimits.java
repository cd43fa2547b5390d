package dev.holdfast.storage;

import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;

/**
 * What one pack may ask of a node's memory. Each limit is checked before the memory is taken.
 *
 * @param bytesInMemory the largest commit, tree, tag, delta, or file that is a delta's base or result. Other files stream
 */
record PackLimits(long objects, long bytesInMemory, int deltaDepth) {
    /** What a peer holds was within its limits, or was adopted. */
    static final PackLimits NONE = new PackLimits(Integer.MAX_VALUE, Integer.MAX_VALUE, Integer.MAX_VALUE);

    /** Its entry in the index, its delta and its links, while the pack is checked. */
    private static final int BYTES_PER_OBJECT = 256;

    /** The deepest that Git writes. */
    private static final int MAX_DELTA_DEPTH = 4095;

    static PackLimits forClients() {
        long heap = Runtime.getRuntime().maxMemory();
        return new PackLimits(heap / 2 / BYTES_PER_OBJECT, heap / 5, MAX_DELTA_DEPTH);
    }

    void checkObjects(long count) {
        if (count > objects) {
            throw ErrorCode.TOO_LARGE.because("The pack has " + count + " objects, and this node's memory allows "
                    + objects + ". Push the history in parts, or give the node more memory.");
        }
    }

    void checkInMemory(long bytes) {
        if (bytes > bytesInMemory) {
            throw tooLargeForMemory();
        }
    }

    void checkDepth(int depth) {
        if (depth > deltaDepth) {
            throw ErrorCode.TOO_LARGE.because(
                    "The pack has a chain of over " + deltaDepth + " deltas. Repack it with git repack -adf.");
        }
    }

    Problem tooLargeForMemory() {
        return ErrorCode.TOO_LARGE.because(
                "The pack has an object that must be rebuilt in memory, and this node's memory allows " + bytesInMemory
                        + " bytes for one. If it is a large file, push with -c core.bigFileThreshold=16m.");
    }
}
