package dev.holdfast.store.pins;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Pins and their owners in bulk, for adoption, backup, restore and recovery. */
@Singleton
public class PinRecords {
    /** One pin with one of its owners. */
    public record PinWithOwner(Sha sha, PinState state, Ownership ownership) {
        private static PinWithOwner from(Row row) {
            return new PinWithOwner(PinsTable.sha(row), PinState.from(row), Ownership.from(row));
        }
    }

    /** Adds pins to a repository that nobody else can see yet. */
    public Uni<Void> load(Sql transaction, RepositoryId id, List<PinWithOwner> holdings) {
        return transaction.execute(
                """
                WITH held AS (SELECT * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[])
                                         AS held (sha, state, owner, source, expires_at)),
                owners AS (INSERT INTO pin_owners (repository_id, sha, owner, source, expires_at, promised)
                           SELECT $1::bigint, sha, owner, source, expires_at::timestamptz, true FROM held ON CONFLICT DO NOTHING)
                INSERT INTO pins (repository_id, sha, state) SELECT $1, sha, state FROM held ON CONFLICT DO NOTHING""",
                id,
                Sql.texts(holdings, PinWithOwner::sha),
                Sql.texts(holdings, holding -> EnumLabels.of(holding.state())),
                Sql.texts(holdings, holding -> holding.ownership().owner()),
                Sql.texts(holdings, holding -> holding.ownership().source()),
                Sql.texts(holdings, holding -> holding.ownership().expiresAt()));
    }

    /** Lists in order of SHA and then owner. {@code afterKey} is a SHA followed directly by an owner. */
    public Uni<List<PinWithOwner>> list(Sql sql, RepositoryId id, String afterKey, int limit) {
        return sql.list("""
                SELECT sha, owner, source, expires_at, (SELECT state FROM pins WHERE repository_id = $1 AND sha = held.sha) FROM pin_owners held
                WHERE repository_id = $1 AND (sha, owner) > (left($2, 40), substr($2, 41))
                ORDER BY sha, owner LIMIT $3""", PinWithOwner::from, id, afterKey, limit);
    }

    /** For each fork, the commits that this repository's unwritten pins are to copy from it. */
    public Uni<Map<RepositoryId, List<Sha>>> commitsByFork(Sql sql, RepositoryId id) {
        String query = "SELECT sha, unnest(forks) AS fork FROM pins WHERE repository_id = $1 AND state <> 'kept'";
        return sql.list(query, row -> row, id)
                .map(rows -> rows.stream()
                        .collect(groupingBy(
                                row -> new RepositoryId(row.getLong("fork")), mapping(PinsTable::sha, toList()))));
    }

    /** Marks written pins as missing because their commits are lost. Their owners go on seeing them. The caller holds the row lock. */
    public Uni<Void> markLost(Sql transaction, RepositoryId id, Collection<Sha> shas) {
        return transaction.execute("""
                WITH ownerless AS (DELETE FROM pins WHERE repository_id = $1 AND sha = ANY($2) AND state = 'released'),
                told AS (UPDATE pin_owners SET promised = true WHERE repository_id = $1 AND sha = ANY($2))
                UPDATE pins SET state = 'missing', since = now() WHERE repository_id = $1 AND sha = ANY($2) AND state = 'kept'""", id, Sql.texts(shas, Sha::hex));
    }
}
