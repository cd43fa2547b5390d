package dev.holdfast.packing;

import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/** Object IDs in ascending order. An ID's <em>rank</em> is its place among them, and is found in constant time. */
final class Names {
    static final int WORDS = Constants.OBJECT_ID_LENGTH / Integer.BYTES;

    private final int[] words;
    private final int shift;
    /** For each value of an ID's leading bits, the first rank that has it or a greater one. */
    private final int[] buckets;

    private int bucketsBegun;
    private int size;

    Names(int capacity) {
        this.words = new int[Math.multiplyExact(capacity, WORDS)];
        this.shift = Integer.numberOfLeadingZeros(capacity | 1);
        this.buckets = new int[(1 << (Integer.SIZE - shift)) + 1];
    }

    /** Gives the ID's rank. It must be the last one again, or greater. */
    int add(AnyObjectId id) throws CorruptObjectException {
        int order = size == 0 ? 1 : id.compareTo(words, (size - 1) * WORDS);
        if (order < 0) {
            throw new CorruptObjectException(id, "a pack's index is out of order");
        }
        if (order > 0) {
            while (bucketsBegun <= bucket(id)) {
                buckets[bucketsBegun++] = size;
            }
            id.copyRawTo(words, size++ * WORDS);
            buckets[bucketsBegun] = size;
        }
        return size - 1;
    }

    /** The ID's rank, or -1. */
    int find(AnyObjectId id) {
        int low = buckets[bucket(id)];
        int high = buckets[bucket(id) + 1];
        while (low < high) {
            int middle = (low + high) >>> 1;
            int order = id.compareTo(words, middle * WORDS);
            if (order == 0) {
                return middle;
            }
            if (order < 0) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return -1;
    }

    ObjectId get(int rank) {
        return ObjectId.fromRaw(words, rank * WORDS);
    }

    int size() {
        return size;
    }

    private int bucket(AnyObjectId id) {
        return (id.getByte(0) << 24 | id.getByte(1) << 16 | id.getByte(2) << 8 | id.getByte(3)) >>> shift;
    }
}
