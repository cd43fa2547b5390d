package dev.holdfast.feature.notes;

import org.jspecify.annotations.Nullable;

/** The body of {@code PATCH /notes/{id}}. Absent fields stay as they are. Only the noteable's own sharding key is used. */
public record NoteChange(
        @Nullable String body,
        @Nullable Long projectId,
        @Nullable Long namespaceId,
        @Nullable Long organizationId) {}
