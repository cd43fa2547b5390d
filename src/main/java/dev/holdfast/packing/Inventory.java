package dev.holdfast.packing;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.IntStream;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;

/**
 * What the indexes of some packs list. An <em>entry</em> is one stored copy of an object. Entries are numbered as they lie
 * on disk, from the largest pack to the smallest, and an <em>object</em> goes by the number of one of its entries.
 */
final class Inventory {
    static final int NONE = -1;

    private final List<Pack> packs = new ArrayList<>();
    private final Names names;
    private final long[] offsets;
    private final int[] crcs;
    private final int[] ranks;
    private final int[] objects;
    private final int[] objectsByRank;
    private final Marks shadowed;

    /** A file with the entries from {@code first} up to {@code end}. An index of version 1 has no CRCs. */
    record Pack(Path file, int first, int end, boolean hasCrcs) {}

    Inventory(List<Rewrite.Source> sources) throws IOException {
        int size = Math.toIntExact(
                sources.stream().mapToLong(Rewrite.Source::entries).sum());
        this.names = new Names(size);
        this.offsets = new long[size];
        this.crcs = new int[size];
        this.ranks = new int[size];
        this.objects = new int[size];
        this.objectsByRank = new int[size];
        this.shadowed = new Marks(size);
        Queue<Cursor> cursors = new PriorityQueue<>(Cursor.BY_NAME);
        sources.stream()
                .filter(source -> source.entries() > 0)
                .sorted(Comparator.comparingLong(Rewrite.Source::entries).reversed())
                .forEachOrdered(source -> cursors.add(new Cursor(number(source), source.index())));
        while (!cursors.isEmpty()) {
            Cursor least = cursors.remove();
            add(least);
            if (least.advance()) {
                cursors.add(least);
            }
        }
    }

    /** The number of entries, which every object's number is below. */
    int size() {
        return offsets.length;
    }

    List<Pack> packs() {
        return packs;
    }

    /** The object with this ID, or {@link #NONE}. */
    int find(AnyObjectId id) {
        int rank = names.find(id);
        return rank < 0 ? NONE : objectsByRank[rank];
    }

    /** The object whose entry begins there, or {@link #NONE}. */
    int find(Pack pack, long offset) {
        int entry = entryAt(pack, offset);
        return entry < 0 ? NONE : objects[entry];
    }

    int object(int entry) {
        return objects[entry];
    }

    long offset(int entry) {
        return offsets[entry];
    }

    int crc(int entry) {
        return crcs[entry];
    }

    /** Whether its pack holds the object twice, and the index gives the other copy's CRC. */
    boolean isShadowed(int entry) {
        return shadowed.has(entry);
    }

    ObjectId name(int entry) {
        return names.get(ranks[entry]);
    }

    /** The place of its ID among all, in ascending order. */
    int rank(int entry) {
        return ranks[entry];
    }

    ObjectId nameOfRank(int rank) {
        return names.get(rank);
    }

    /** In ascending order. */
    int[] ranksOf(Marks chosen) {
        return IntStream.range(0, names.size())
                .filter(rank -> chosen.has(objectsByRank[rank]))
                .toArray();
    }

    private Pack number(Rewrite.Source source) {
        int first = packs.isEmpty() ? 0 : packs.get(packs.size() - 1).end();
        int end = first;
        for (PackIndex.MutableEntry listed : source.index()) {
            offsets[end++] = listed.getOffset();
        }
        Arrays.sort(offsets, first, end);
        Pack pack = new Pack(source.file(), first, end, source.index().hasCRC32Support());
        packs.add(pack);
        return pack;
    }

    private void add(Cursor cursor) throws IOException {
        ObjectId id = cursor.listed.toObjectId();
        int entry = entryAt(cursor.pack, cursor.listed.getOffset());
        int known = names.size();
        int rank = names.add(id);
        if (rank == known) {
            objectsByRank[rank] = entry;
        }
        ranks[entry] = rank;
        objects[entry] = objectsByRank[rank];
        crcs[entry] = cursor.pack.hasCrcs() ? (int) cursor.index.findCRC32(id) : 0;
        if (cursor.index.findOffset(id) != cursor.listed.getOffset()) {
            shadowed.add(entry);
        }
    }

    private int entryAt(Pack pack, long offset) {
        return Arrays.binarySearch(offsets, pack.first(), pack.end(), offset);
    }

    /** A place in a pack's index. */
    private static final class Cursor {
        static final Comparator<Cursor> BY_NAME = ((Comparator<Cursor>)
                        (one, other) -> one.listed.compareBySha1To(other.listed))
                .thenComparingInt(cursor -> cursor.pack.first());

        final Pack pack;
        final PackIndex index;
        private final Iterator<PackIndex.MutableEntry> rest;
        PackIndex.MutableEntry listed;

        Cursor(Pack pack, PackIndex index) {
            this.pack = pack;
            this.index = index;
            this.rest = index.iterator();
            this.listed = rest.next();
        }

        boolean advance() {
            boolean more = rest.hasNext();
            if (more) {
                listed = rest.next();
            }
            return more;
        }
    }
}
