package dev.holdfast.feature.notes.imports;

import dev.holdfast.feature.notes.ForeignId;
import dev.holdfast.feature.notes.NewNote;
import dev.holdfast.feature.notes.NoteDraft;
import dev.holdfast.platform.access.Caller;
import java.time.Instant;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** One entry of an import: the fields of a {@link NewNote}, and those of its {@link NoteDraft.History}. */
public record ImportedNote(
        @Schema(required = true) NewNote.@Nullable NewNoteable noteable,
        @Nullable Long projectId,
        @Nullable Long namespaceId,
        @Nullable Long organizationId,
        @Schema(required = true) @Nullable String author,
        @Schema(required = true) @Nullable String body,
        @Nullable ForeignId discussionId,
        NewNote.@Nullable NewPosition position,
        @Nullable ForeignId externalId,
        @Nullable Instant createdAt,
        @Nullable Instant updatedAt,
        @Nullable Instant resolvedAt) {
    NoteDraft check(Caller caller) {
        return new NewNote(noteable, projectId, namespaceId, organizationId, author, body, discussionId, position)
                .check(caller)
                .withHistory(new NoteDraft.History(
                        externalId == null ? null : externalId.text("external_id"), createdAt, updatedAt, resolvedAt));
    }
}
