package dev.holdfast.disk.pack;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.stream.LongStream;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.transport.PackedObjectInfo;

/**
 * A model of the delta bases that JGit holds in memory while it resolves a pack's deltas. JGit works depth first, and holds each base until
 * the last delta on that base is built. So a straight chain holds one base at a time, but a chain that branches at every step holds them
 * all. Not thread-safe.
 */
final class DeltaBases {
    private final LongStream.Builder announced = LongStream.builder();
    private final Deque<Base> held = new ArrayDeque<>();
    /** For each delta, the key of its base, sorted. Keys are even, so searching for the two odd neighbours finds a run of equal keys. */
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

    void finishAnnouncing() {
        keys = announced.build().sorted().toArray();
    }

    /** JGit is about to resolve the deltas that descend from this whole object. */
    void beginTree(PackedObjectInfo whole, long bytes) {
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

    /** The bytes that JGit holds besides the next delta's own base. */
    long waitingBytes() {
        return held.isEmpty() ? 0 : held.element().bytesBelow;
    }

    /** An upper bound for the size of the next delta's base. */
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

    /** A collision is safe: it only makes a base seem to be held for longer than it is. */
    private static long key(AnyObjectId id) {
        return -2 - 2 * Integer.toUnsignedLong(id.hashCode());
    }
}
