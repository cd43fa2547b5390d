package dev.holdfast.notes;

import dev.holdfast.problem.Problem;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Optional;

/** Cuts a stream of chunks into entries. It holds one entry at most, and nothing of one that is too long. */
interface Splitter {
    /** The entries that this chunk completes. */
    List<Entry> feed(Buffer chunk);

    /** The entries that the end of the stream completes. */
    List<Entry> end();

    /** After the end: why some of the stream could not be told apart into entries. */
    default Optional<Problem> unfinished() {
        return Optional.empty();
    }
}
