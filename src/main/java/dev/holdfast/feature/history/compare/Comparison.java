package dev.holdfast.feature.history.compare;

import dev.holdfast.feature.history.diff.DiffStat;
import dev.holdfast.model.Sha;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** How one commit stands to another, as the API shows it. */
public record Comparison(
        Sha baseSha,
        Sha headSha,

        @Schema(description = "The one that `git merge-base` prints. Null if the histories are unrelated.") @Nullable
        Sha mergeBase,

        @Schema(description = "How many commits `head` has that `base` lacks.")
        int ahead,

        @Schema(description = "How many commits `base` has that `head` lacks.")
        int behind,

        @Schema(description = TOTAL) @Nullable Integer filesChanged,
        @Schema(description = TOTAL) @Nullable Long additions,
        @Schema(description = TOTAL) @Nullable Long deletions) {
    private static final String TOTAL =
            "From the merge base to `head`, or from an empty tree if there is none. Null with `stats=false`, and past a diff's limits.";

    Comparison with(DiffStat totals) {
        return new Comparison(
                baseSha, headSha, mergeBase, ahead, behind, totals.files(), totals.additions(), totals.deletions());
    }
}
