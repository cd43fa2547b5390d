package dev.holdfast.feature.tokens;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.RefPattern;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.access.Token;
import dev.holdfast.platform.access.TokenVerifier;
import dev.holdfast.platform.access.TokensTable;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.ResponseHeader;
import org.jboss.resteasy.reactive.ResponseStatus;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The REST API of tokens. Only an unlimited admin may issue, list or revoke them, so that no token can make a wider one. */
@Path("/tokens")
@Tag(name = "Tokens")
public class TokensResource {
    private static final int MAX_NAME_BYTES = 255;
    private static final int MAX_REPOSITORIES = 10_000;
    private static final int MAX_PATTERNS = 100;
    private static final Duration MAX_TTL = Duration.ofDays(36_500);

    private final TokensTable tokens;
    private final TokenVerifier verifier;
    private final MixedVersions mixedVersions;

    public record NewToken(
            @Schema(required = true) @Nullable String name,
            @Schema(required = true) @Nullable Scope scope,
            @Nullable List<@Nullable Long> repositoryIds,

            @Schema(description = "Patterns of the only refs that the token may change. * matches anything.") @Nullable
            List<@Nullable String> refs,

            @Nullable Instant expiresAt,

            @Schema(description = "Instead of expires_at: how long the token works from now.") @Nullable
            Long ttlSeconds) {}

    /** The only answer that holds the token itself. */
    public record IssuedToken(
            long id,
            String token,
            String name,
            Scope scope,
            @Nullable List<RepositoryId> repositoryIds,
            @Nullable List<RefPattern> refs,
            Instant createdAt,
            @Nullable Instant expiresAt) {
        static IssuedToken of(Token token, Secret secret) {
            return new IssuedToken(
                    token.id(),
                    secret.reveal(),
                    token.name(),
                    token.scope(),
                    token.repositoryIds(),
                    token.refs(),
                    token.createdAt(),
                    token.expiresAt());
        }
    }

    TokensResource(TokensTable tokens, TokenVerifier verifier, MixedVersions mixedVersions) {
        this.mixedVersions = mixedVersions;
        this.tokens = tokens;
        this.verifier = verifier;
    }

    @POST
    @ResponseStatus(201)
    @ResponseHeader(name = "Cache-Control", value = "no-store")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "createToken", summary = "Issue a token")
    public Uni<IssuedToken> create(NewToken request) {
        Secret secret = TokensTable.generate();
        String name = Input.line("name", request.name(), MAX_NAME_BYTES);
        Scope scope = Input.required("scope", request.scope());
        Long[] repositoryIds = repositoryIds(request.repositoryIds());
        List<RefPattern> refs = refs(scope, request.refs());
        Instant expiresAt = expiry(request);
        return when(scope == Scope.PUSH, () -> mixedVersions.requireNone(FeatureLevel.POLICY, "the scope push"))
                .chain(() -> when(refs != null, () -> mixedVersions.requireNone(FeatureLevel.POLICY, "a token's refs")))
                .chain(() -> tokens.create(secret, name, scope, repositoryIds, refs, expiresAt))
                .map(token -> IssuedToken.of(token, secret));
    }

    @GET
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "listTokens", summary = "List the tokens, without their secrets")
    public Uni<RestResponse<List<Token>>> list(@BeanParam Page page) {
        return tokens.list(page.afterNumber(0), page.fetch())
                .map(rows -> page.of(rows, Token::id, TokensTable.fillAPage(rows)));
    }

    @GET
    @Path("/current")
    @Needs(Scope.READ)
    @Operation(operationId = "getCurrentToken", summary = "Tell what the token of this request may do")
    public Uni<Caller> current(@Context Caller caller) {
        return just(caller);
    }

    @DELETE
    @Path("/{id}")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "revokeToken", summary = "Revoke a token")
    public Uni<Void> revoke(@RestPath long id) {
        return verifier.revoke(id);
    }

    private static Long @Nullable [] repositoryIds(@Nullable List<@Nullable Long> ids) {
        if (ids == null) {
            return null;
        }
        if (ids.isEmpty() || ids.size() > MAX_REPOSITORIES || ids.stream().anyMatch(Objects::isNull)) {
            throw Input.invalid(
                    "repository_ids", "must hold 1 to " + MAX_REPOSITORIES + " IDs. Leave it out for all repositories");
        }
        return ids.stream().distinct().sorted().toArray(Long[]::new);
    }

    private static @Nullable List<RefPattern> refs(Scope scope, @Nullable List<@Nullable String> patterns) {
        if (patterns == null) {
            return null;
        }
        if (scope == Scope.ADMIN) {
            throw Input.invalid(
                    "refs",
                    "cannot limit an admin token, which could get round the limit. Use the scope push or write");
        }
        if (patterns.isEmpty() || patterns.size() > MAX_PATTERNS) {
            throw Input.invalid("refs", "must hold 1 to " + MAX_PATTERNS + " patterns. Leave it out for all refs");
        }
        return patterns.stream()
                .map(pattern -> Input.refPattern("refs", pattern))
                .distinct()
                .toList();
    }

    private static @Nullable Instant expiry(NewToken request) {
        Long ttl = request.ttlSeconds();
        if (ttl == null) {
            return request.expiresAt();
        }
        if (request.expiresAt() != null) {
            throw Input.invalid("ttl_seconds", "cannot be given together with expires_at");
        }
        return Instant.now().plusSeconds(Input.between("ttl_seconds", ttl, 1, MAX_TTL.toSeconds()));
    }
}
