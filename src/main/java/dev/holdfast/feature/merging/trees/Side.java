package dev.holdfast.feature.merging.trees;

import java.util.List;

/** One of the three inputs of a merge. */
enum Side {
    BASE,
    OURS,
    THEIRS;

    /** The two sides that are merged. */
    static final List<Side> BOTH = List.of(OURS, THEIRS);

    Side other() {
        return this == OURS ? THEIRS : OURS;
    }
}
