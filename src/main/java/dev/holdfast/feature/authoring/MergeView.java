package dev.holdfast.feature.authoring;

import dev.holdfast.model.Sha;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The answer to a merge or to its preview. */
@Schema(name = "MergeResult")
public record MergeView(
        @Schema(description = "The target's new tip. Null in a dry run.") @Nullable
        Sha sha,

        @Schema(description = "The tree of the target's new tip.")
        Sha tree,

        @Schema(
                description = "The merge base. For a cherry-pick it is the commit's parent, or null if it has none."
                        + " For a revert it is the commit.")
        @Nullable
        Sha mergeBase,

        @Schema(description = "Whether the target has the source's changes already, and so stays where it is.")
        boolean upToDate) {

    static MergeView of(EditResult result) {
        return new MergeView(result.commit().sha(), result.commit().tree(), result.mergeBase(), result.unchanged());
    }

    static MergeView ofPreview(EditResult result) {
        return new MergeView(null, result.commit().tree(), result.mergeBase(), result.unchanged());
    }
}
