package dev.holdfast.feature.notes;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.holdfast.feature.keeparound.KeepAroundResult;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A note as the API shows it. Exactly one of the three sharding keys is set.
 *
 * @param pins the outcome for each commit of the position. Only the answer that creates the note has this field
 */
public record Note(
        long id,
        Noteable noteable,
        @Nullable Long projectId,
        @Nullable Long namespaceId,
        @Nullable Long organizationId,
        String author,
        String body,
        String discussionId,
        @Nullable Position position,
        @Nullable String externalId,
        Instant createdAt,
        Instant updatedAt,
        @Nullable Instant resolvedAt,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<KeepAroundResult> pins) {
    Note withPins(List<KeepAroundResult> results) {
        return new Note(
                id,
                noteable,
                projectId,
                namespaceId,
                organizationId,
                author,
                body,
                discussionId,
                position,
                externalId,
                createdAt,
                updatedAt,
                resolvedAt,
                results);
    }
}
