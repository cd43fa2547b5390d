package dev.holdfast.feature.history.diff;

/**
 * One file of a diff. It was added if it is {@link FileVersion#ABSENT} before, and deleted if it is so afterwards.
 *
 * @param similarity of a renamed file's versions, in percent
 */
record FileChange(FileVersion before, FileVersion after, int similarity) {
    FileChange(FileVersion before, FileVersion after) {
        this(before, after, 0);
    }

    /** Where it stands in the diff. */
    String path() {
        return (after.exists() ? after : before).path();
    }
}
