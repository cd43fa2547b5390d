package dev.holdfast.feature.tokens;

import static dev.holdfast.platform.async.Unis.just;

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
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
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

    private final TokensTable tokens;
    private final TokenVerifier verifier;

    public record NewToken(
            @Schema(required = true) @Nullable String name,
            @Schema(required = true) @Nullable Scope scope,
            @Nullable List<@Nullable Long> repositoryIds,
            @Nullable Instant expiresAt) {}

    /** The only answer that holds the token itself. */
    public record IssuedToken(
            long id,
            String token,
            String name,
            Scope scope,
            @Nullable List<RepositoryId> repositoryIds,
            Instant createdAt,
            @Nullable Instant expiresAt) {
        static IssuedToken of(Token token, Secret secret) {
            return new IssuedToken(
                    token.id(),
                    secret.reveal(),
                    token.name(),
                    token.scope(),
                    token.repositoryIds(),
                    token.createdAt(),
                    token.expiresAt());
        }
    }

    TokensResource(TokensTable tokens, TokenVerifier verifier) {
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
        return tokens.create(secret, name, scope, repositoryIds(request.repositoryIds()), request.expiresAt())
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
}
