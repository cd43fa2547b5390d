package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.TreePath;
import java.util.List;

/**
 * One file of a diff. An added file is {@link FileVersion#ABSENT} before, and a deleted file is absent after.
 *
 * @param similarity how alike the two versions of a renamed file are, in percent
 */
record FileChange(FileVersion before, FileVersion after, int similarity) {
    FileChange(FileVersion before, FileVersion after) {
        this(before, after, 0);
    }

    /** The path by which the diff is sorted. */
    String path() {
        return (after.exists() ? after : before).path();
    }

    /** The old path and the new one. That of an absent side is empty. */
    List<String> paths() {
        return List.of(before.path(), after.path());
    }

    boolean hasBothSides() {
        return before.exists() && after.exists();
    }

    boolean isRename() {
        return hasBothSides() && !before.path().equals(after.path());
    }

    boolean changesType() {
        return hasBothSides() && before.type() != after.type();
    }

    boolean changesMode() {
        return before.mode().getBits() != after.mode().getBits();
    }

    boolean changesContent() {
        return !before.id().equals(after.id());
    }

    /** Whether either side is this file, or lies in this directory. */
    boolean touches(TreePath path) {
        return before.isAtOrBelow(path) || after.isAtOrBelow(path);
    }
}
