package dev.holdfast.feature.notes;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Whether a discussion is resolved.
 *
 * @param resolvedAt the latest time at which one of its notes was resolved, or null if they are unresolved
 */
public record Resolution(
        String discussionId, boolean resolved, @Nullable Instant resolvedAt) {}
