package dev.holdfast.packing;

import static dev.holdfast.packing.Inventory.NONE;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * How each live object is to be stored: in place of which entry, and as a delta on which base. A delta that is stored is
 * preferred to a whole copy, since a thin pack brings its bases whole. No chain of deltas is circular or too deep.
 */
final class Plan {
    /** Twice what Git writes, so that its chains seldom need cutting when they are joined. */
    static final int MAX_DEPTH = 100;

    private static final byte VISITING = -1;

    private final Marks live;
    /** By entry: its base, if it is a delta. */
    private final int[] storedBases;
    /** By object, as are the rest: an entry that holds it whole, if any does. */
    private final int[] wholeEntries;

    private final int[] entries;
    private final int[] bases;

    Plan(Inventory inventory, Marks live) throws IOException {
        this.live = live;
        this.storedBases = none(inventory.size());
        this.wholeEntries = none(inventory.size());
        this.entries = none(inventory.size());
        this.bases = none(inventory.size());
        for (Inventory.Pack pack : inventory.packs()) {
            try (EntryReader reader = new EntryReader(inventory, pack)) {
                for (int entry = pack.first(); entry < pack.end(); entry++) {
                    EntryReader.Header header = reader.header(entry);
                    storedBases[entry] = header.base();
                    if (live.has(inventory.object(entry)) && !inventory.isShadowed(entry)) {
                        consider(inventory.object(entry), entry, header);
                    }
                }
            }
        }
        rebaseOrphans();
        cutChains();
    }

    /** {@link Inventory#NONE} if it is not live. */
    int entry(int object) {
        return entries[object];
    }

    /** {@link Inventory#NONE} if it is to be whole. */
    int base(int object) {
        return bases[object];
    }

    /** Whether its entry's data can be copied. Otherwise it must be encoded anew. */
    boolean isStored(int object) {
        return bases[object] == NONE
                ? entries[object] == wholeEntries[object]
                : bases[object] == storedBases[entries[object]];
    }

    private void consider(int object, int entry, EntryReader.Header header) {
        if (!header.isDelta() && wholeEntries[object] == NONE) {
            wholeEntries[object] = entry;
        }
        if (bases[object] == NONE) {
            if (header.base() != NONE && live.has(header.base())) {
                entries[object] = entry;
                bases[object] = header.base();
            } else {
                entries[object] = wholeEntries[object] == NONE ? entry : wholeEntries[object];
            }
        }
    }

    /** An object whose base is pruned takes the next live one up the chain. If there is none, the first such becomes the others' base. */
    private void rebaseOrphans() {
        Map<Integer, Integer> heirs = new HashMap<>();
        for (int object = 0; object < entries.length; object++) {
            if (live.has(object) && !isStored(object)) {
                int orphan = object;
                int ancestor = ancestor(entries[orphan]);
                int base = live.has(ancestor) ? ancestor : heirs.computeIfAbsent(ancestor, pruned -> orphan);
                bases[orphan] = base == orphan ? NONE : base;
            }
        }
    }

    /** The first live object up an entry's chain, or else the last. An object's number is also that of an entry of it. */
    private int ancestor(int entry) {
        int ancestor = entry;
        for (int step = 0; step < MAX_DEPTH && storedBases[ancestor] != NONE; step++) {
            ancestor = storedBases[ancestor];
            if (live.has(ancestor)) {
                break;
            }
        }
        return ancestor;
    }

    private void cutChains() {
        // The length of the chain that ends in each object, or 0 while that is unknown.
        byte[] lengths = new byte[entries.length];
        IntStack chain = new IntStack();
        for (int start = 0; start < entries.length; start++) {
            for (int object = start; object != NONE && lengths[object] == 0; object = bases[object]) {
                lengths[object] = VISITING;
                chain.push(object);
            }
            while (!chain.isEmpty()) {
                int object = chain.pop();
                int below = bases[object] == NONE ? 0 : lengths[bases[object]];
                if (below == VISITING || below > MAX_DEPTH) {
                    makeWhole(object);
                    below = 0;
                }
                lengths[object] = (byte) (below + 1);
            }
        }
    }

    private void makeWhole(int object) {
        bases[object] = NONE;
        if (wholeEntries[object] != NONE) {
            entries[object] = wholeEntries[object];
        }
    }

    private static int[] none(int size) {
        int[] numbers = new int[size];
        Arrays.fill(numbers, NONE);
        return numbers;
    }
}
