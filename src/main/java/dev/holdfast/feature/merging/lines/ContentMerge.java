package dev.holdfast.feature.merging.lines;

import dev.holdfast.feature.history.ReadContext;

/** Merges two versions of a text with their common base. */
public final class ContentMerge {
    /** The largest version that is merged. The caller checks this before it loads the versions. */
    public static final int MAX_BYTES = 16 << 20;

    private ContentMerge() {}

    /** What follows the first and the last marker of a conflict, and how many characters a marker has. Git's usual size is 7. */
    public record Markers(String oursLabel, String theirsLabel, int size) {}

    /** Unless it is clean, the content has conflict markers. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Result(byte[] content, boolean clean) {}

    /** The caller has ruled out binary files. It claims the memory of the versions, and of the result if it keeps that. */
    public static Result of(ReadContext read, byte[] base, byte[] ours, byte[] theirs, Markers markers) {
        throw new UnsupportedOperationException();
    }
}
