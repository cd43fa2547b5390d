package dev.holdfast.store.catalog;

import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;

/**
 * Finds the <i>relatives</i> of a repository: the other members of its fork network. A network is a repository with its forks and their
 * forks, or the adopted members of one object pool. Only relatives share files on a disk.
 */
@Singleton
public class ForkNetwork {
    /** The relatives after the given ID that have a copy on the node, in the order of their IDs. Deleted ones are left out. */
    public Uni<List<Repository>> relativesOn(Sql sql, Repository repository, String node, long afterId, int limit) {
        String query = """
                SELECT %s FROM repositories
                WHERE (id = $1 OR network_id = $1) AND id <> $2 AND id > $4
                  AND EXISTS (SELECT FROM replicas WHERE repository_id = id AND node = $3 AND generation >= 0)
                ORDER BY id LIMIT $5""".formatted(Repository.COLUMNS);
        return sql.list(query, Repository::from, repository.networkId(), repository.id(), node, afterId, limit);
    }
}
