package dev.holdfast.platform.access;

import static java.util.Objects.requireNonNull;

import dev.holdfast.model.RefName;
import dev.holdfast.model.RefPattern;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.ErrorCode;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whoever presented a valid token. A resource method takes it as a {@code @Context} parameter.
 *
 * @param name the token's name, which the ref log records as the actor
 * @param repositoryIds the only repositories that exist for this caller, or null for all
 * @param refs patterns of the only refs that this caller may change, or null for all. An admin never has any
 */
public record Caller(
        String name,
        Scope scope,
        @Nullable Set<RepositoryId> repositoryIds,
        @Nullable List<RefPattern> refs) {
    public static final Caller ADMIN = new Caller("admin", Scope.ADMIN, null, null);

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

    public boolean mayChange(RefName ref) {
        return refs == null || refs.stream().anyMatch(pattern -> pattern.matches(ref.value()));
    }

    public boolean has(Scope needed) {
        return scope.compareTo(needed) >= 0;
    }

    public boolean unlimitedAdmin() {
        return has(Scope.ADMIN) && repositoryIds == null;
    }

    public void require(Scope needed) {
        if (!has(needed)) {
            throw ErrorCode.FORBIDDEN.because(
                    "This needs a token with the scope " + needed.label() + ", and yours has " + scope.label() + ".");
        }
    }

    /** Guards what concerns the whole installation. */
    public void requireUnlimitedAdmin() {
        require(Scope.ADMIN);
        if (!unlimitedAdmin()) {
            throw ErrorCode.FORBIDDEN.because("This needs an admin token that is not limited to some repositories.");
        }
    }
}
