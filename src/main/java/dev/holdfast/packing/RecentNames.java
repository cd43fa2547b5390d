package dev.holdfast.packing;

import org.eclipse.jgit.lib.AnyObjectId;

/**
 * Finds objects by ID, and remembers the last few thousand. A tree lists mostly what its last version did, and this stays in the
 * processor's cache where a large inventory does not.
 */
final class RecentNames {
    private static final int SLOTS = 1 << 13;
    /** An ID, and then its object's number plus one, which leaves 0 for an empty slot. */
    private static final int SLOT_WORDS = Names.WORDS + 1;

    private final int[] words = new int[SLOTS * SLOT_WORDS];
    private final Inventory inventory;

    RecentNames(Inventory inventory) {
        this.inventory = inventory;
    }

    /** As {@link Inventory#find(AnyObjectId)}. */
    int find(AnyObjectId id) {
        int slot = (id.hashCode() & (SLOTS - 1)) * SLOT_WORDS;
        if (words[slot + Names.WORDS] == 0 || id.compareTo(words, slot) != 0) {
            id.copyRawTo(words, slot);
            words[slot + Names.WORDS] = inventory.find(id) + 1;
        }
        return words[slot + Names.WORDS] - 1;
    }
}
