package dev.holdfast.platform.access;

import static java.util.Objects.requireNonNull;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.ErrorCode;
import io.vertx.ext.web.RoutingContext;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whoever presented a valid token. A resource method takes it as a {@code @Context} parameter.
 *
 * @param name the token's name, which the ref log records as the actor
 * @param repositoryIds the only repositories that exist for this caller, or null for all
 */
public record Caller(String name, Scope scope, @Nullable Set<RepositoryId> repositoryIds) {
    public static final Caller ADMIN = new Caller("admin", Scope.ADMIN, null);

    /** The caller of a request that has passed authentication. */
    public static Caller of(RoutingContext request) {
        return requireNonNull(request.get(Caller.class.getName()));
    }

    void attachTo(RoutingContext request) {
        request.put(Caller.class.getName(), this);
    }

    public boolean sees(RepositoryId repositoryId) {
        return repositoryIds == null || repositoryIds.contains(repositoryId);
    }

    /** The visible repositories, or null for all, to bind in {@code ($1::bigint[] IS NULL OR repository_id = ANY($1))}. */
    public Long @Nullable [] visibleIds() {
        return repositoryIds == null
                ? null
                : repositoryIds.stream().map(RepositoryId::value).toArray(Long[]::new);
    }

    public void require(Scope needed) {
        if (scope.compareTo(needed) < 0) {
            throw ErrorCode.FORBIDDEN.because(
                    "This needs a token with the scope " + needed.label() + ", and yours has " + scope.label() + ".");
        }
    }

    /** Guards what concerns the whole installation. */
    public void requireUnlimitedAdmin() {
        require(Scope.ADMIN);
        if (repositoryIds != null) {
            throw ErrorCode.FORBIDDEN.because("This needs an admin token that is not limited to some repositories.");
        }
    }
}
