package dev.holdfast.packing;

import java.io.IOException;
import java.io.OutputStream;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.List;
import org.eclipse.jgit.lib.Constants;

/** Writes the pack that a {@link Plan} describes, and then knows where each object lies in it. */
final class NewPack {
    /** Each type lies together, so that a walk of history reads no files. Within one, the old order holds. */
    private static final List<Integer> TYPES =
            List.of(Constants.OBJ_COMMIT, Constants.OBJ_TREE, Constants.OBJ_BLOB, Constants.OBJ_TAG);

    private final Inventory inventory;
    private final Graph graph;
    private final Plan plan;
    private final Encoder encoder;
    /** Those of the live objects, in ascending order. */
    private final int[] ranks;

    private final long[] offsetsByRank;
    private final int[] crcsByRank;
    private final int[] positions;
    private final int[] endsOfTypes = new int[TYPES.size()];
    private int written;
    private byte[] checksum = {};

    NewPack(Inventory inventory, Graph graph, Marks live) throws IOException {
        this.inventory = inventory;
        this.graph = graph;
        this.plan = new Plan(inventory, live);
        this.encoder = new Encoder(graph);
        this.ranks = inventory.ranksOf(live);
        this.offsetsByRank = new long[inventory.size()];
        this.crcsByRank = new int[inventory.size()];
        this.positions = new int[inventory.size()];
    }

    int size() {
        return ranks.length;
    }

    void write(OutputStream stream) throws IOException {
        EntryWriter out = new EntryWriter(stream);
        out.beginPack(size());
        for (int type : TYPES) {
            for (Inventory.Pack pack : inventory.packs()) {
                writeFrom(pack, type, out);
            }
            endsOfTypes[TYPES.indexOf(type)] = written;
        }
        if (written != size()) {
            throw new IllegalStateException("wrote " + written + " of " + size() + " objects");
        }
        checksum = out.finish();
    }

    void writeIndex(OutputStream out) throws IOException {
        List<IndexLine> lines = new AbstractList<>() {
            @Override
            public IndexLine get(int index) {
                IndexLine line = new IndexLine(inventory.nameOfRank(ranks[index]));
                line.setOffset(offsetsByRank[ranks[index]]);
                line.setCRC(crcsByRank[ranks[index]]);
                return line;
            }

            @Override
            public int size() {
                return ranks.length;
            }
        };
        IndexLine.writeAll(lines, checksum, out);
    }

    byte[] checksum() {
        return checksum;
    }

    /** How many objects lie before it. */
    int position(int object) {
        return positions[object];
    }

    int placeInIndex(int object) {
        return Arrays.binarySearch(ranks, inventory.rank(object));
    }

    /** The position after the last commit, tree, file and tag. */
    int[] endsOfTypes() {
        return endsOfTypes;
    }

    private void writeFrom(Inventory.Pack pack, int type, EntryWriter out) throws IOException {
        try (EntryReader in = new EntryReader(inventory, pack)) {
            for (int entry = pack.first(); entry < pack.end(); entry++) {
                int object = inventory.object(entry);
                if (plan.entry(object) == entry && graph.type(object) == type) {
                    long offset = out.offset();
                    writeEntry(object, in, out);
                    offsetsByRank[inventory.rank(object)] = offset;
                    crcsByRank[inventory.rank(object)] = out.crc();
                    positions[object] = written++;
                }
            }
        }
    }

    private void writeEntry(int object, EntryReader in, EntryWriter out) throws IOException {
        if (plan.isStored(object)) {
            EntryReader.Header header = in.header(plan.entry(object));
            begin(header.type(), plan.base(object), header.size(), out);
            in.copyData(plan.entry(object), header, out);
        } else {
            Encoder.Encoded encoded = encoder.encode(object, plan.base(object));
            begin(encoded.type(), encoded.base(), encoded.data().length, out);
            out.compress(encoded.data());
        }
    }

    private void begin(int type, int base, long size, EntryWriter out) throws IOException {
        if (base == Inventory.NONE) {
            out.beginWhole(type, size);
        } else if (offsetsByRank[inventory.rank(base)] > 0) {
            out.beginDelta(offsetsByRank[inventory.rank(base)], size);
        } else {
            out.beginDelta(inventory.name(base), size);
        }
    }
}
