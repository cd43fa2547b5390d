package dev.holdfast.store.pins;

import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** Reads of the {@code pins} and {@code pin_owners} tables. Lists are in the order of their SHAs. */
@Singleton
public class PinQueries {
    private static final int OWNERS_OF_ONE = 1000;
    private static final int OWNERS_IN_A_LIST = 100;

    /** The most owners in one answer. That is enough for a page of the default size, and for the pin that follows the page. */
    private static final int OWNERS_IN_AN_ANSWER = 101 * OWNERS_IN_A_LIST;

    /** The pins that copy from the repository $1. Those of a deleted repository count for as long as the delete can be undone. */
    private static final String COPYING = """
            (forks <> '{}' AND forks @> ARRAY[$1::bigint]
             AND NOT EXISTS (SELECT FROM deleted_repositories WHERE id = repository_id AND NOT %s))""".formatted(DeletedRepositoriesTable.UNDOABLE);

    /** Selects each pin with its first $2 owners and the owner $3. One more owner is read, to tell whether the list is truncated. */
    private static final String DESCRIBE = """
            WITH pin AS MATERIALIZED (%%s),
                 share AS (SELECT least($2::int, greatest(1, %d / greatest(1, count(*)))) AS size FROM pin)
            SELECT sha, CASE WHEN state = 'pending' AND EXISTS (SELECT FROM jobs WHERE repository_id = $1 AND kind = 'keep_around' AND state = 'dead')
                             THEN 'dead' ELSE state END AS state, owners, sources, expiries,
                   (SELECT true FROM pin_owners WHERE repository_id = $1 AND sha = pin.sha
                    ORDER BY owner OFFSET cardinality(owners) LIMIT 1) IS NOT NULL AS truncated
            FROM pin,
                 LATERAL (SELECT array_agg(owner ORDER BY owner) AS owners, array_agg(source ORDER BY owner) AS sources,
                                 array_agg(expires_at ORDER BY owner) AS expiries
                          FROM ((SELECT owner, source, expires_at FROM pin_owners WHERE repository_id = $1 AND sha = pin.sha
                                 ORDER BY owner LIMIT (SELECT size FROM share))
                                UNION SELECT owner, source, expires_at FROM pin_owners
                                      WHERE repository_id = $1 AND sha = pin.sha AND owner = $3) shown) held
            ORDER BY sha""".formatted(OWNERS_IN_AN_ANSWER);

    /**
     * A pin as the API shows it.
     *
     * @param state {@code kept}, {@code pending}, {@code dead} or {@code missing}
     */
    public record OwnedPin(
            Sha sha,
            String state,
            List<Ownership> owners,

            @Schema(description = "Whether it has more owners than these. `GET …/pins/{sha}/owners` lists them all.")
            boolean ownersTruncated) {}

    public Uni<List<OwnedPin>> list(Sql sql, RepositoryId id, @Nullable String owner, String afterSha, int limit) {
        String page = owner == null
                ? "SELECT sha, state FROM pins WHERE repository_id = $1 AND sha > $4 AND state <> 'released' ORDER BY sha LIMIT $5"
                : """
                SELECT sha, (SELECT state FROM pins WHERE repository_id = $1 AND sha = pin_owners.sha) FROM pin_owners
                WHERE repository_id = $1 AND owner = $3 AND sha > $4 ORDER BY sha LIMIT $5""";
        return sql.list(DESCRIBE.formatted(page), PinQueries::owned, id, OWNERS_IN_A_LIST, owner, afterSha, limit);
    }

    /** Describes those of the commits that are pinned. */
    public Uni<List<OwnedPin>> describe(Sql sql, RepositoryId id, Collection<Sha> shas) {
        return describe(sql, id, shas, shas.size());
    }

    /** Describes pins for an answer that spans several repositories, and shares its limit on owners among {@code pinsInAll} pins. */
    public Uni<List<OwnedPin>> describe(Sql sql, RepositoryId id, Collection<Sha> shas, int pinsInAll) {
        int owners = pinsInAll <= 1 ? OWNERS_OF_ONE : Math.min(OWNERS_IN_A_LIST, OWNERS_IN_AN_ANSWER / pinsInAll);
        return sql.list(
                DESCRIBE.formatted(
                        "SELECT sha, state FROM pins WHERE repository_id = $1 AND sha = ANY($4) AND state <> 'released'"),
                PinQueries::owned,
                id,
                Math.max(1, owners),
                null,
                Sql.texts(shas, Sha::hex));
    }

    /** A pin's owners, in order of name. */
    public Uni<List<Ownership>> owners(Sql sql, RepositoryId id, Sha sha, String afterOwner, int limit) {
        return sql.list("""
                SELECT owner, source, expires_at FROM pin_owners
                WHERE repository_id = $1 AND sha = $2 AND owner > $3 ORDER BY owner LIMIT $4""", Ownership::from, id, sha.hex(), afterOwner, limit);
    }

    /** The release counter of each repository in which none of the given commits has a pin in any state, and keep-around is not paused. */
    public Uni<Map<RepositoryId, Long>> releasesIfUnpinned(Sql sql, Map<RepositoryId, List<Sha>> commits) {
        List<Map.Entry<RepositoryId, Sha>> pairs = commits.entrySet().stream()
                .flatMap(each -> each.getValue().stream().map(sha -> Map.entry(each.getKey(), sha)))
                .toList();
        Object ids = pairs.stream().map(pair -> pair.getKey().value()).toArray(Long[]::new);
        String query = """
                SELECT id, releases FROM repositories
                WHERE id = ANY($1::bigint[]) AND keep_around_mode IS DISTINCT FROM 'paused' AND (SELECT keep_around_mode FROM settings) <> 'paused'
                  AND id NOT IN (SELECT named.id FROM unnest($1::bigint[], $2::text[]) AS named (id, sha),
                                   LATERAL (SELECT FROM pins WHERE repository_id = named.id AND sha = named.sha LIMIT 1) pin)""";
        return sql.list(
                        query,
                        row -> Map.entry(new RepositoryId(row.getLong(0)), row.getLong(1)),
                        ids,
                        Sql.texts(pairs, Map.Entry::getValue))
                .map(rows -> rows.stream().collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    /** The pins that have a ref, and whose SHA begins with {@code prefix}. */
    public Uni<List<Sha>> written(Sql sql, RepositoryId id, String prefix, String afterSha, int limit) {
        return sql.list("""
                SELECT sha FROM pins
                WHERE repository_id = $1 AND sha >= $2 AND sha < $2 || 'g' AND sha > $3 AND state IN ('kept', 'released')
                ORDER BY sha LIMIT $4""", PinsTable::sha, id, prefix, afterSha, limit);
    }

    /** The pins in a given state, which must not be {@code kept}. */
    public Uni<List<Pin>> unsettled(Sql sql, RepositoryId id, PinState state, String afterSha, int limit) {
        return sql.list("""
                SELECT sha, state, forks, since FROM pins
                WHERE repository_id = $1 AND state <> 'kept' AND state = $2 AND sha > $3 ORDER BY sha LIMIT $4""", Pin::from, id, EnumLabels.of(state), afterSha, limit);
    }

    /** The commits that unwritten pins need from this repository: its own pins, and other repositories' pins that copy from it. */
    public Uni<List<Sha>> awaited(Sql sql, RepositoryId id) {
        return sql.list("""
                SELECT sha FROM pins WHERE repository_id = $1 AND state IN ('pending', 'missing')
                UNION SELECT sha FROM pins WHERE %s""".formatted(COPYING), PinsTable::sha, id);
    }

    /** A page of the commits that the unwritten pins of {@code id} need from {@code source}. */
    public Uni<List<Sha>> awaitedBy(Sql sql, RepositoryId id, RepositoryId source, String afterSha, int limit) {
        return sql.list("""
                SELECT sha FROM pins
                WHERE repository_id = $1 AND state IN ('pending', 'missing') AND $2 = ANY(forks || repository_id) AND sha > $3
                ORDER BY sha LIMIT $4""", PinsTable::sha, id, source, afterSha, limit);
    }

    /** The repositories whose pins wait to copy from this one. */
    public Uni<List<RepositoryId>> copyingFrom(Sql sql, RepositoryId id) {
        return sql.list(
                "SELECT DISTINCT repository_id FROM pins WHERE " + COPYING + " ORDER BY 1",
                row -> new RepositoryId(row.getLong(0)),
                id);
    }

    /** The {@link #awaited} commits for which an owner has been told that the pin is pending. */
    public Uni<List<Sha>> promised(Sql sql, RepositoryId id) {
        return sql.list("""
                SELECT DISTINCT sha FROM pins JOIN pin_owners USING (repository_id, sha)
                WHERE promised AND ((repository_id = $1 AND state IN ('pending', 'missing')) OR %s)""".formatted(COPYING), PinsTable::sha, id);
    }

    /** For each SHA, the source of one of its owners. */
    public Uni<List<String>> sources(Sql sql, RepositoryId id, Collection<Sha> shas) {
        return sql.list("""
                SELECT source FROM unnest($2::text[]) AS named (sha),
                     LATERAL (SELECT source FROM pin_owners WHERE repository_id = $1 AND sha = named.sha ORDER BY owner LIMIT 1) held""", row -> row.getString(0), id, Sql.texts(shas, Sha::hex));
    }

    /** Includes deleted repositories, whose expired owners would otherwise be read again and again. */
    public Uni<List<RepositoryId>> withExpiredOwners(Sql sql, int limit) {
        return sql.list(
                "SELECT DISTINCT repository_id FROM (SELECT repository_id FROM pin_owners WHERE expires_at <= now() ORDER BY expires_at LIMIT $1) due",
                row -> new RepositoryId(row.getLong(0)),
                limit);
    }

    public Uni<Duration> oldestPending(Sql sql) {
        String query = """
                SELECT coalesce(extract(epoch FROM now() - min(since)) * 1000, 0)::bigint FROM pins
                WHERE state = 'pending' AND EXISTS (SELECT FROM repositories WHERE id = repository_id)""";
        return sql.one(query, row -> Duration.ofMillis(row.getLong(0)));
    }

    private static OwnedPin owned(Row row) {
        String[] owners = row.getArrayOfStrings("owners");
        String[] sources = row.getArrayOfStrings("sources");
        @Nullable OffsetDateTime[] expiries = row.getArrayOfOffsetDateTimes("expiries");
        List<Ownership> held = IntStream.range(0, owners.length)
                .mapToObj(i -> new Ownership(owners[i], sources[i], instant(expiries[i])))
                .toList();
        return new OwnedPin(PinsTable.sha(row), row.getString("state"), held, row.getBoolean("truncated"));
    }

    private static @Nullable Instant instant(@Nullable OffsetDateTime time) {
        return time == null ? null : time.toInstant();
    }
}
