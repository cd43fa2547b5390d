package dev.holdfast.feature.notes.imports;

import io.vertx.core.buffer.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of an import that should be one note.
 *
 * @param bytes null if there were more than {@link #MAX_BYTES}
 */
record ImportEntry(Place place, @Nullable Buffer bytes) {
    static final int MAX_BYTES = 4 << 20;

    /**
     * Where it begins. Both count from 1.
     *
     * @param item which note it is, in a file where a line does not tell
     */
    record Place(long line, @Nullable Long item) implements Comparable<Place> {
        @Override
        public int compareTo(Place other) {
            return Long.compare(item == null ? line : item, other.item == null ? other.line : other.item);
        }
    }

    /** {@code open} with a part of a chunk added, or null once it is too long. */
    static @Nullable Buffer extend(@Nullable Buffer open, Buffer chunk, int from, int to) {
        return open == null || open.length() + to - from > MAX_BYTES ? null : open.appendBuffer(chunk, from, to - from);
    }
}
