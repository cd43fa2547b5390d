package dev.holdfast.feature.notes;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A note that has been checked but not stored yet. {@code shardingKey} is the value of the key that its noteable's type uses. */
public record NoteDraft(
        Noteable noteable,
        long shardingKey,
        String author,
        String body,
        String discussionId,
        @Nullable Position position,
        History history) {
    /** The ID and the times that an imported note had in its old system. A new note has only its discussion's {@code resolvedAt}. */
    public record History(
            @Nullable String externalId,
            @Nullable Instant createdAt,
            @Nullable Instant updatedAt,
            @Nullable Instant resolvedAt) {
        static History resolvedAt(@Nullable Instant time) {
            return new History(null, null, null, time);
        }
    }

    public NoteDraft withHistory(History other) {
        return new NoteDraft(noteable, shardingKey, author, body, discussionId, position, other);
    }
}
