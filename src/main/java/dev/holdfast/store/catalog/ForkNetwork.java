package dev.holdfast.store.catalog;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;

/**
 * Finds the <i>relatives</i> of a repository: the other members of its fork network. A network is a repository with its forks and their
 * forks, or the adopted members of one object pool. Only relatives share files on a disk.
 */
@Singleton
public class ForkNetwork {
    /** The node is the statement's third argument. */
    private static final String HAS_COPY =
            "EXISTS (SELECT FROM replicas WHERE repository_id = id AND node = $3 AND generation >= 0)";

    /**
     * The {@linkplain ReplicaTarget#networkKey key} of the repository's network. That is the key in the repository's own origin, unless
     * the table {@code mixed_networks} names the network. Only a migration fills that table.
     */
    public Uni<Long> key(Sql sql, Repository member) {
        String query = "SELECT network_key FROM mixed_networks WHERE network_id = $1";
        return sql.first(query, row -> row.getLong(0), member.networkId())
                .map(mixed -> mixed.orElse(member.target().networkKey()));
    }

    /** The relatives after the given ID that have a copy on the node, in the order of their IDs. Deleted ones are left out. */
    public Uni<List<Repository>> relativesOn(Sql sql, Repository repository, String node, long afterId, int limit) {
        String query = """
                SELECT %s FROM repositories
                WHERE (id = $1 OR network_id = $1) AND id <> $2 AND id > $4 AND %s
                ORDER BY id LIMIT $5""".formatted(Repository.COLUMNS, HAS_COPY);
        return sql.list(query, Repository::from, repository.networkId(), repository.id(), node, afterId, limit);
    }

    /** Like {@link #relativesOn}, for a few relatives: the parent, the network's first repository, and then the oldest. */
    public Uni<List<Repository>> nearestOn(Sql sql, Repository repository, String node, int limit) {
        String query = """
                SELECT %1$s FROM repositories
                WHERE id <> $2 AND %2$s AND id IN (
                    VALUES ($1::bigint), ($4::bigint)
                    UNION ALL (SELECT id FROM repositories WHERE network_id = $1 AND %2$s ORDER BY id LIMIT $5))
                ORDER BY id = $4 DESC, id = $1 DESC, id""".formatted(Repository.COLUMNS, HAS_COPY);
        RepositoryId parent = Objects.requireNonNullElse(repository.forkedFrom(), repository.networkId());
        return sql.list(query, Repository::from, repository.networkId(), repository.id(), node, parent, limit);
    }

    /** The newest of the network's later members that have a copy on the node, newest first. */
    public Uni<List<Repository>> newestOn(Sql sql, RepositoryId network, String node, int limit) {
        String query = "SELECT %s FROM repositories WHERE network_id = $1 AND %s ORDER BY id DESC LIMIT $2"
                .formatted(Repository.COLUMNS, HAS_COPY);
        return sql.list(query, Repository::from, network, limit, node);
    }

    /** The members after the given ID whose replica on the node is sound or corrupt, and so may be repaired. In the order of their IDs. */
    public Uni<List<Repository>> repairableOn(Sql sql, RepositoryId network, String node, long afterId, int limit) {
        String query = """
                SELECT %s FROM repositories
                WHERE (id = $1 OR network_id = $1) AND id > $3
                  AND EXISTS (SELECT FROM replicas
                              WHERE repository_id = id AND node = $2 AND state IN ('sound', 'corrupt'))
                ORDER BY id LIMIT $4""".formatted(Repository.COLUMNS);
        return sql.list(query, Repository::from, network, node, afterId, limit);
    }
}
