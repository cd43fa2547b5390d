package dev.holdfast.model;

import java.util.List;

/** The committed changes of refs that lead a replica from the version {@code from} to the next version. */
public record Advance(Version from, List<RefChange> changes) {
    private static final int FEW = 256;

    /** Whether only a few keep-around refs change. No client reads those refs, so a replica may write them a little later. */
    public boolean mayBeDeferred() {
        return changes.size() <= FEW
                && changes.stream().allMatch(change -> change.name().reserved());
    }
}
