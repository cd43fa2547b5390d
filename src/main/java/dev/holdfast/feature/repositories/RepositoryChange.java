package dev.holdfast.feature.repositories;

import static dev.holdfast.store.catalog.NewRepository.parseBranch;
import static dev.holdfast.store.catalog.NewRepository.parseFactor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The body of {@code PATCH /repositories/{id}}. Absent fields stay as they are.
 *
 * @param keepAroundMode an explicit JSON null makes the repository follow the installation's mode
 */
public record RepositoryChange(
        @Nullable String relativePath,
        @Nullable String defaultBranch,
        @Nullable Long replicationFactor,

        @Schema(ref = "KeepAroundMode") @Nullable JsonNode keepAroundMode) {

    static RepositoryChange rename(String to) {
        return new RepositoryChange(to, null, null, null);
    }

    NewRepository applyTo(Repository repository) {
        String storage = repository.name().virtualStorage();
        return new NewRepository(
                relativePath == null ? repository.name() : RepositoryName.parse(storage, "relative_path", relativePath),
                defaultBranch == null ? null : parseBranch(defaultBranch),
                replicationFactor == null ? repository.replicationFactor() : parseFactor(replicationFactor));
    }

    @Nullable
    KeepAroundMode modeFor(Repository repository) {
        if (keepAroundMode == null) {
            return repository.keepAroundMode();
        }
        return keepAroundMode.isNull() ? null : KeepAroundMode.parse(keepAroundMode.asText());
    }
}
