package dev.holdfast.feature.history.diff;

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
}
