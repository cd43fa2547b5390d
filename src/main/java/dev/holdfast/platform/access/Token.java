package dev.holdfast.platform.access;

import dev.holdfast.model.RepositoryId;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A token's stored properties. Its secret is not among them.
 *
 * @param repositoryIds the only repositories that the token sees, or null for all
 */
public record Token(
        long id,
        String name,
        Scope scope,
        @Nullable List<RepositoryId> repositoryIds,
        Instant createdAt,
        @Nullable Instant expiresAt) {}
