package dev.holdfast.feature.history.blame;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.TreePath;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** Consecutive lines of a file that come from one place in one commit, as the API shows them. */
public record BlameRange(
        @Schema(description = "The number of the first line, counted from 1.")
        int start,

        @Schema(description = "How many lines the range has.")
        int lines,

        CommitView commit,

        @Schema(description = "The file's path in that commit. " + TreePath.TEXT)
        String oldPath,

        @Schema(description = TreePath.ENCODED) String encodedOldPath,

        @Schema(description = "The number of the first line in that commit.")
        int oldStart) {}
