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
     * Where an entry begins. Both numbers count from 1.
     *
     * @param item the entry's number, or null if the file has one entry on each line
     */
    record Place(long line, @Nullable Long item) {}

    /** Appends a part of a chunk to an unfinished entry. Returns null once the entry is too long. */
    static @Nullable Buffer extend(@Nullable Buffer partial, Buffer chunk, int from, int to) {
        int size = to - from;
        return partial == null || partial.length() + size > MAX_BYTES ? null : partial.appendBuffer(chunk, from, size);
    }
}
