package dev.holdfast.platform.access;

import static dev.holdfast.platform.async.Unis.just;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * The look-up from a token to its {@link Caller}. A valid token is cached for two seconds. That spares most requests a query, and bounds
 * how long another node honours a revoked token. Unknown tokens are not cached, so a new token works on every node at once.
 */
@Singleton
public class TokenVerifier {
    private static final Duration CACHE_FOR = Duration.ofSeconds(2);
    private static final int MAX_CACHED = 10_000;

    private final Secret adminToken;
    private final TokensTable tokens;
    private final Cache<String, Grant> grants = Caffeine.newBuilder()
            .expireAfterWrite(CACHE_FOR)
            .maximumSize(MAX_CACHED)
            .build();

    private record Grant(long tokenId, Caller caller, Instant expiresAt) {
        static Grant of(Token token) {
            List<RepositoryId> ids = token.repositoryIds();
            Caller caller = new Caller(token.name(), token.scope(), ids == null ? null : Set.copyOf(ids), token.refs());
            return new Grant(token.id(), caller, Objects.requireNonNullElse(token.expiresAt(), Instant.MAX));
        }
    }

    TokenVerifier(Settings settings, TokensTable tokens) {
        this.adminToken = settings.adminToken();
        this.tokens = tokens;
    }

    /** Fails as {@code unauthenticated} only if the token is known not to be valid. */
    Uni<Caller> identify(String token) {
        if (adminToken.matches(token)) {
            return just(Caller.ADMIN);
        }
        if (!TokensTable.isWellFormed(token)) {
            return unknown().uni();
        }
        String hash = TokensTable.hash(token);
        Grant cached = grants.getIfPresent(hash);
        return (cached == null ? lookUp(hash) : just(cached)).map(TokenVerifier::unlessExpired);
    }

    public Uni<Void> revoke(long tokenId) {
        return tokens.delete(tokenId).eventually(() -> {
            grants.asMap().values().removeIf(grant -> grant.tokenId == tokenId);
        });
    }

    private Uni<Grant> lookUp(String hash) {
        return tokens.byHash(hash)
                .onFailure(Problem.is(ErrorCode.TIMEOUT))
                .transform(failure -> ErrorCode.UNAVAILABLE.because(
                        "PostgreSQL did not answer, so the token could not be checked. Try again shortly."))
                .map(token -> Grant.of(token.orElseThrow(TokenVerifier::unknown)))
                .invoke(grant -> grants.put(hash, grant));
    }

    private static Caller unlessExpired(Grant grant) {
        if (!Instant.now().isBefore(grant.expiresAt)) {
            throw ErrorCode.UNAUTHENTICATED.because(
                    "The token expired at " + grant.expiresAt + ". Ask an admin for a new one.");
        }
        return grant.caller;
    }

    private static Problem unknown() {
        return ErrorCode.UNAUTHENTICATED.because(
                "The token is unknown, or was revoked. Check it, or ask an admin for a new one.");
    }
}
