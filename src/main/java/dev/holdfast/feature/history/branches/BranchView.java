package dev.holdfast.feature.history.branches;

import dev.holdfast.disk.graph.AheadBehind;
import dev.holdfast.feature.history.CommitView;
import dev.holdfast.model.Sha;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A branch as the API shows it. */
@Schema(name = "Branch")
public record BranchView(
        @Schema(description = "Without `refs/heads/`.") String name,
        Sha sha,

        @Schema(description = "Null only if the branch is read with `at`, and its commit has been pruned since.")
        @Nullable
        CommitView commit,

        @Schema(description = "How many commits the branch has that `compare_to` lacks. Null without `compare_to`.")
        @Nullable
        Integer ahead,

        @Schema(description = "How many commits `compare_to` has that the branch lacks. Null without `compare_to`.")
        @Nullable
        Integer behind) {

    BranchView with(AheadBehind.Counts counts) {
        return new BranchView(name, sha, commit, counts.ahead(), counts.behind());
    }
}
