package dev.holdfast.feature.notes.imports;

import dev.holdfast.platform.errors.Problem;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Optional;

/** Cuts a stream of chunks into entries. It holds one entry at most, and nothing of one that is too long. */
interface EntrySplitter {
    /** The entries that this chunk completes. */
    List<ImportEntry> feed(Buffer chunk);

    /** The entries that the end of the stream completes. */
    List<ImportEntry> end();

    /** After the end: why some of the stream could not be told apart into entries. */
    default Optional<Problem> unfinished() {
        return Optional.empty();
    }
}
