package dev.holdfast.platform.access;

import dev.holdfast.model.RepositoryId;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a token. The token itself is not.
 *
 * @param repositoryIds the only repositories that exist for it, or null for all
 */
public record Token(
        long id,
        String name,
        Scope scope,
        @Nullable List<RepositoryId> repositoryIds,
        Instant createdAt,
        @Nullable Instant expiresAt) {}
