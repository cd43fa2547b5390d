package dev.holdfast.feature.notes;

import org.jspecify.annotations.Nullable;

/** The body of {@code PATCH /notes/{id}}. What is left out stays, and of the keys only the noteable's own counts. */
public record NoteChange(
        @Nullable String body,
        @Nullable Long projectId,
        @Nullable Long namespaceId,
        @Nullable Long organizationId) {}
