package dev.holdfast.feature.notes.imports;

import dev.holdfast.platform.errors.Problem;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Optional;

/** Cuts a stream of chunks into entries. A splitter buffers at most one entry, and drops the bytes of an entry that is too long. */
interface EntrySplitter {
    /** The entries that this chunk completes. */
    List<ImportEntry> feed(Buffer chunk);

    /** The entries that the end of the stream completes. */
    List<ImportEntry> end();

    /** Called after {@link #end}. Says why the rest of the stream could not be cut into entries, if that is so. */
    default Optional<Problem> unfinished() {
        return Optional.empty();
    }
}
