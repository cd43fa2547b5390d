package dev.holdfast.pins;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Who wants a commit kept, why, and until when.
 *
 * @param source the kind of thing that asked, for logs and metrics
 */
public record Ownership(
        String owner, String source, @Nullable Instant expiresAt) {
    /** Of the keep-around refs that are pushed or adopted. */
    public static final Ownership IMPORTED = new Ownership("imported", "import", null);
}
