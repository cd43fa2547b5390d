package dev.holdfast.feature.merging;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** How the source gets into the target. */
public enum MergeMethod {
    /** {@code git merge --no-ff}. */
    MERGE,
    /** {@code git merge --squash}, and a commit. */
    SQUASH,
    /** {@code git rebase} of the source on the target, which is then fast-forwarded. */
    REBASE,
    /** {@code git merge --ff-only}. */
    FAST_FORWARD,
    CHERRY_PICK,
    REVERT;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
