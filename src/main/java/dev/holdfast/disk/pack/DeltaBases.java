package dev.holdfast.disk.pack;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.stream.LongStream;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.transport.PackedObjectInfo;

/**
 * Follows what JGit holds in memory as it rebuilds a pack's deltas. It goes depth first, and holds each base until the last
 * delta on it is built. So a chain holds one base, and a chain that branches at each step holds all. Not thread-safe.
 */
final class DeltaBases {
    private final LongStream.Builder announced = LongStream.builder();
    private final Deque<Base> held = new ArrayDeque<>();
    /** The key of each delta's base, sorted. Keys are even, so that a search for an odd neighbour finds where theirs end. */
    private long[] keys = new long[0];

    private long largest;

    private static final class Base {
        private final long bytesBelow;
        private final long bytes;
        private int deltasLeft;

        Base(long bytesBelow, long bytes, int deltas) {
            this.bytesBelow = bytesBelow;
            this.bytes = bytes;
            this.deltasLeft = deltas;
        }
    }

    void announce(long basePosition) {
        announced.add(key(basePosition));
    }

    void announce(AnyObjectId base) {
        announced.add(key(base));
    }

    /** Every delta has been announced. */
    void seal() {
        keys = announced.build().sorted().toArray();
    }

    /** The deltas on a whole object are next. */
    void begin(PackedObjectInfo whole, long bytes) {
        held.clear();
        largest = 0;
        hold(whole, bytes);
    }

    void built(PackedObjectInfo result, long bytes) {
        if (!held.isEmpty() && --held.element().deltasLeft == 0) {
            held.pop();
        }
        hold(result, bytes);
    }

    /** The bytes that are held besides the next delta's own base. */
    long waitingBytes() {
        return held.isEmpty() ? 0 : held.element().bytesBelow;
    }

    /** The next delta's base has no more. */
    long largestBytes() {
        return largest;
    }

    private void hold(PackedObjectInfo object, long bytes) {
        largest = Math.max(largest, bytes);
        int deltas = count(key(object.getOffset())) + count(key(object));
        if (deltas > 0) {
            held.push(new Base(held.isEmpty() ? 0 : waitingBytes() + held.element().bytes, bytes, deltas));
        }
    }

    private int count(long key) {
        return Arrays.binarySearch(keys, key - 1) - Arrays.binarySearch(keys, key + 1);
    }

    private static long key(long position) {
        return 2 * position;
    }

    /** Two IDs that share a key can only make a base seem to be held for longer than it is. */
    private static long key(AnyObjectId id) {
        return -2 - 2 * Integer.toUnsignedLong(id.hashCode());
    }
}
