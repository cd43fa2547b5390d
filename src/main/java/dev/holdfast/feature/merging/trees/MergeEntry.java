package dev.holdfast.feature.merging.trees;

import static dev.holdfast.feature.history.Trees.Entry.ABSENT;

import dev.holdfast.feature.history.Trees.Entry;
import dev.holdfast.feature.merging.trees.Conflict.Kind;
import org.jspecify.annotations.Nullable;

/**
 * A path at which the inputs of a merge differ. One input may have a file there and another a directory, so the two are kept apart.
 * "File" here includes symbolic links and submodules.
 */
final class MergeEntry {
    /** In the form of {@code TreePath.octets}. */
    final String path;

    Stages directories = Stages.NONE;

    /** The files to merge. Renames bring versions here from other paths, and may replace one with the result of another merge. */
    Stages files = Stages.NONE;

    /** As {@link #files}, but never the result of another merge. A conflict names these, because a client can fetch them. */
    Stages originals = Stages.NONE;

    /** If one side renamed a file to here and the other has its own file here, that other side's version of the renamed file. */
    Stages atOldPaths = Stages.NONE;

    /** Where the two sides' files came from. Conflict markers say so if it was elsewhere. */
    String oursPath;

    String theirsPath;
    boolean isRenameTarget;

    /** If two inputs had the same file before renames were followed, the side whose file, or lack of one, is the result. */
    @Nullable
    Side prevailing;

    /** Null unless the directories were opened. */
    @Nullable
    DirectoryListing content;

    /** The result, if it is simply one input's entry. Nothing else counts then. */
    @Nullable
    Entry settled;

    @Nullable
    Kind conflict;

    MergeEntry(String path) {
        this.path = path;
        this.oursPath = path;
        this.theirsPath = path;
    }

    String name() {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    void settleAs(Side side) {
        settled = files.has(side) ? files.of(side) : directories.of(side);
    }

    /** A path may conflict in several ways. The kind that is declared first is the one reported. */
    void addConflict(@Nullable Kind kind) {
        if (kind != null && (conflict == null || kind.compareTo(conflict) < 0)) {
            conflict = kind;
        }
    }

    /** Takes over one input's file from the path that it was renamed from. */
    void takeFile(Side side, MergeEntry source) {
        files = files.with(side, source.files.of(side));
        originals = originals.with(side, source.originals.of(side));
        oursPath = side == Side.OURS ? source.path : oursPath;
        theirsPath = side == Side.THEIRS ? source.path : theirsPath;
        isRenameTarget = true;
    }

    void dropFile(Side side) {
        files = files.with(side, ABSENT);
        originals = originals.with(side, ABSENT);
    }

    void dropFiles() {
        files = Stages.NONE;
        prevailing = null;
    }
}
