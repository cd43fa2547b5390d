package dev.holdfast.feature.merging.trees;

/**
 * How deep a merge lies below the one that was asked for. Below it are the merges of merge bases. They cannot fail: a conflict there
 * leaves markers, or the version of their own base, for the merge above to meet.
 */
record MergeLevel(int depth) {
    static final MergeLevel TOP = new MergeLevel(0);

    private static final int MARKER_SIZE = 7;

    boolean isVirtual() {
        return depth > 0;
    }

    MergeLevel below() {
        return new MergeLevel(depth + 1);
    }

    /** The side's name in markers and in the names of files that are moved aside. A virtual base is compared by content, so it has Git's. */
    String label(Side side) {
        if (isVirtual()) {
            return side == Side.OURS ? "Temporary merge branch 1" : "Temporary merge branch 2";
        }
        return side == Side.OURS ? "ours" : "theirs";
    }

    /** Markers that may end up within others are longer. */
    int markerSize() {
        return MARKER_SIZE + 2 * depth;
    }
}
