package dev.holdfast.platform.access;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.model.RefPattern;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/** The {@code tokens} table. It holds the hash of each token, and never the token itself. */
@Singleton
public class TokensTable {
    private static final String PREFIX = "hf_";
    private static final Pattern FORM = Pattern.compile(PREFIX + "[0-9a-f]{64}");
    private static final String COLUMNS = "id, name, scope, repository_ids, refs, created_at, expires_at";

    /** A page ends early once its tokens name this many repositories in total. */
    private static final int IDS_PER_PAGE = 20_000;

    /** A pattern of refs counts as this many repositories, because it is longer. */
    private static final int IDS_PER_PATTERN = 5;

    private final Database database;

    TokensTable(Database database) {
        this.database = database;
    }

    /** Makes a new token. Its prefix lets secret scanners recognise it. */
    public static Secret generate() {
        return new Secret(PREFIX + Secret.random().reveal());
    }

    static boolean isWellFormed(String token) {
        return FORM.matcher(token).matches();
    }

    static String hash(String token) {
        return DigestUtils.sha256Hex(token);
    }

    public Uni<Token> create(
            Secret token,
            String name,
            Scope scope,
            Long @Nullable [] repositoryIds,
            @Nullable List<RefPattern> refs,
            @Nullable Instant expiresAt) {
        String sql = """
                        INSERT INTO tokens (hash, name, scope, repository_ids, refs, expires_at)
                        VALUES (decode($1, 'hex'), $2, $3, $4, $5, $6)
                        RETURNING
                        """ + COLUMNS;
        String[] patterns = refs == null ? null : Sql.texts(refs, RefPattern::value);
        return requireRepositories(repositoryIds)
                .chain(() -> database.one(
                        sql,
                        TokensTable::read,
                        hash(token.reveal()),
                        name,
                        scope.label(),
                        repositoryIds,
                        patterns,
                        expiresAt));
    }

    Uni<Optional<Token>> byHash(String hash) {
        return database.first(
                "SELECT " + COLUMNS + " FROM tokens WHERE hash = decode($1, 'hex')", TokensTable::read, hash);
    }

    /** The query steps from token to token, so that it reads none beyond the token that fills the page. */
    public Uni<List<Token>> list(long afterId, int limit) {
        return database.list("""
                WITH RECURSIVE page (id, place, size) AS (
                  SELECT $1::bigint, 0, 0
                  UNION ALL
                  SELECT next.id, place + 1, size + coalesce(cardinality(repository_ids), 0) + $4 * coalesce(cardinality(refs), 0)
                  FROM page, LATERAL (SELECT id, repository_ids, refs FROM tokens WHERE id > page.id ORDER BY id LIMIT 1) next
                  WHERE place < $2 AND size < $3)
                SELECT %s FROM tokens WHERE id = ANY(ARRAY(SELECT id FROM page WHERE place > 0)) ORDER BY id""".formatted(COLUMNS), TokensTable::read, afterId, limit, IDS_PER_PAGE, IDS_PER_PATTERN);
    }

    /** Whether {@link #list} may have ended early, at {@link #IDS_PER_PAGE}. */
    public static boolean fillAPage(List<Token> tokens) {
        return tokens.stream()
                        .mapToInt(token -> size(token.repositoryIds()) + IDS_PER_PATTERN * size(token.refs()))
                        .sum()
                >= IDS_PER_PAGE;
    }

    private static int size(@Nullable List<?> list) {
        return list == null ? 0 : list.size();
    }

    Uni<Void> delete(long id) {
        return database.update("DELETE FROM tokens WHERE id = $1", id)
                .chain(deleted -> failIf(
                        deleted == 0,
                        () -> ErrorCode.NOT_FOUND.because("There is no token " + id + ". GET /tokens lists them.")));
    }

    /** Refuses an ID that no repository has. A later repository could get that ID, and the token would see it by accident. */
    private Uni<Void> requireRepositories(Long @Nullable [] ids) {
        if (ids == null) {
            return done();
        }
        return database.first("""
                        SELECT wanted FROM unnest($1::bigint[]) wanted
                        WHERE NOT EXISTS (SELECT FROM repositories WHERE id = wanted)
                        LIMIT 1
                        """, row -> row.getLong(0), (Object) ids)
                .chain(missing -> whenPresent(
                        missing,
                        id -> Input.invalid("repository_ids", "has " + id + ", which is no repository's ID")
                                .uni()));
    }

    private static Token read(Row row) {
        Long[] ids = row.getArrayOfLongs("repository_ids");
        String[] refs = row.getArrayOfStrings("refs");
        return new Token(
                row.getLong("id"),
                row.getString("name"),
                Input.constant("scope", row.getString("scope"), Scope.class),
                ids == null ? null : Stream.of(ids).map(RepositoryId::new).toList(),
                refs == null ? null : Stream.of(refs).map(RefPattern::new).toList(),
                row.getOffsetDateTime("created_at").toInstant(),
                Sql.instant(row, "expires_at"));
    }
}
