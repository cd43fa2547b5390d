package dev.holdfast.platform.access;

import dev.holdfast.model.RefPattern;
import dev.holdfast.model.RepositoryId;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A token's stored properties. Its secret is not among them.
 *
 * @param repositoryIds the only repositories that the token sees, or null for all
 * @param refs patterns of the only refs that the token may change, or null for all
 */
public record Token(
        long id,
        String name,
        Scope scope,
        @Nullable List<RepositoryId> repositoryIds,
        @Nullable List<RefPattern> refs,
        Instant createdAt,
        @Nullable Instant expiresAt) {}
