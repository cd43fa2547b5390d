package dev.holdfast.feature.merging.trees;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.Sha;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/**
 * One path that a merge could not decide, as the API shows it. The paths and SHAs are those that {@code git merge-tree} lists, with one
 * difference: where Git lists a renamed file that it has merged already, which exists only in the merge, this names the inputs' own files.
 */
@Schema(name = "Conflict")
public record Conflict(
        @Schema(description = TreePath.TEXT) String path,
        @Schema(description = TreePath.ENCODED) String encodedPath,
        Kind kind,

        @Schema(
                description =
                        "The file in the merge base, or null if it has none. With several merge bases it may be a merge of their files.")
        @Nullable
        Sha baseSha,

        @Schema(description = "The file in the target, or null if it has none.") @Nullable
        Sha oursSha,

        @Schema(description = "The file in the source, or null if it has none.") @Nullable
        Sha theirsSha,

        @Schema(
                description =
                        "If the source renamed a file onto one of the target's, the target's version of the renamed file.")
        @Nullable
        Sha oursOldSha,

        @Schema(
                description =
                        "If the target renamed a file onto one of the source's, the source's version of the renamed file.")
        @Nullable
        Sha theirsOldSha,

        @Schema(
                description =
                        "If the path ends in `~ours` or `~theirs`, identifies what the merge has at the path without that ending."
                                + " It is only for `expected_conflicts` to compare.")
        @Nullable
        Sha occupantSha) {

    public Conflict withOccupant(Sha occupant) {
        return new Conflict(path, encodedPath, kind, baseSha, oursSha, theirsSha, oursOldSha, theirsOldSha, occupant);
    }

    /** A path that conflicts in several ways has the first kind that applies. */
    @Schema(name = "ConflictKind")
    public enum Kind {
        /** Both sides changed the same lines, or the target of a symbolic link. */
        CONTENT,
        /** Both sides put a different file at the path, by adding or by renaming. */
        ADD_ADD,
        /** A directory is in the file's way, so the file stands beside it, at {@code path~ours} or {@code path~theirs}. */
        DIRECTORY_FILE,
        /** The sides have different ones of file, symbolic link and submodule. Each is listed at a path of its own. */
        TYPE,
        /** The sides gave one file different names. The old path and both new ones are listed. */
        RENAME_RENAME,
        /** One side renamed the file to this path, and the other deleted it. */
        RENAME_DELETE,
        /** One side changed the file, and the other deleted it. */
        MODIFY_DELETE,
        /** Both sides changed a file that is binary, or too large to merge by lines. */
        BINARY,
        /** The sides point a submodule at different commits. */
        SUBMODULE,
        /** The content merges, but the sides disagree on whether the file is executable. */
        MODE;

        /** Whether the file at the conflict's path may hold conflict markers. With the other kinds it never does. */
        boolean mayHaveMarkers() {
            return this == CONTENT || this == ADD_ADD;
        }

        @JsonValue
        public String label() {
            return EnumLabels.of(this);
        }
    }
}
