package dev.holdfast.feature.repositories;

import static dev.holdfast.store.catalog.NewRepository.parseBranch;
import static dev.holdfast.store.catalog.NewRepository.parseFactor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.ApiTimes;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import java.time.Instant;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The body of {@code PATCH /repositories/{id}}. Absent fields stay as they are.
 *
 * @param keepAroundMode an explicit JSON null makes the repository follow the installation's mode
 * @param quotaBytes an explicit JSON null removes the quota
 * @param expiresAt an explicit JSON null keeps the repository for good
 */
public record RepositoryChange(
        @Nullable String relativePath,
        @Nullable String defaultBranch,
        @Nullable Long replicationFactor,

        @Schema(ref = "KeepAroundMode") @Nullable JsonNode keepAroundMode,

        @Schema(
                implementation = Long.class,
                minimum = "0",
                description = "The most that the repository may take. Null removes the quota.")
        @Nullable
        JsonNode quotaBytes,

        @Schema(
                implementation = String.class,
                format = "date-time",
                description = "When the repository is to be deleted. Null keeps it for good.")
        @Nullable
        JsonNode expiresAt) {

    static RepositoryChange rename(String to) {
        return new RepositoryChange(to, null, null, null, null, null);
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

    @Nullable
    Long quotaFor(Repository repository) {
        if (quotaBytes == null) {
            return repository.quotaBytes();
        }
        if (quotaBytes.isNull()) {
            return null;
        }
        if (!quotaBytes.isIntegralNumber() || !quotaBytes.canConvertToLong() || quotaBytes.longValue() < 0) {
            throw Input.invalid("quota_bytes", "must be a whole number from 0 to " + Long.MAX_VALUE + ", or null");
        }
        return quotaBytes.longValue();
    }

    boolean postponesExpiryOf(Repository repository) {
        Instant before = repository.expiresAt();
        Instant after = expiryFor(repository);
        return before != null && (after == null || after.isAfter(before));
    }

    @Nullable
    Instant expiryFor(Repository repository) {
        if (expiresAt == null) {
            return repository.expiresAt();
        }
        return expiresAt.isNull() ? null : ApiTimes.parse("expires_at", expiresAt.asText());
    }
}
