package dev.holdfast.feature.notes;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A checked note that is yet to be stored. {@code key} is the value of its noteable's sharding key. */
public record NoteDraft(
        Noteable noteable,
        long key,
        String author,
        String body,
        String discussionId,
        @Nullable Position position,
        History history) {
    /** What a note brings along from the system that it is imported from. */
    public record History(
            @Nullable String externalId,
            @Nullable Instant createdAt,
            @Nullable Instant updatedAt,
            @Nullable Instant resolvedAt) {
        static History resolvedAt(@Nullable Instant time) {
            return new History(null, null, null, time);
        }
    }

    public NoteDraft with(History other) {
        return new NoteDraft(noteable, key, author, body, discussionId, position, other);
    }
}
