package dev.holdfast.feature.git.protocol;

import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;

/** The stream of bytes to a Git client. Each transport implements it. */
public interface GitOutput {
    /** Writes each chunk when the one before has left, and fails if the client stalls. The stream stays open. */
    Uni<Void> write(Multi<Buffer> chunks);

    /** Writes the packet at once. Returns false instead if the client has gone, or is not reading. */
    boolean offer(Buffer packet);

    /** How many bytes {@link #write} and {@link #offer} have put into the stream. */
    long bytesWritten();

    /** Logs a failure that the client is told inside the stream, and returns the text for Git to show. */
    String explain(String operation, Problem problem);
}
