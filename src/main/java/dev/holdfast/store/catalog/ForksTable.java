package dev.holdfast.store.catalog;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;

/** The statements on the {@code repositories} and {@code replicas} tables that only forks need. */
@Singleton
public class ForksTable {
    /** The parent's forks that the caller sees, in the order of their IDs. */
    public Uni<List<Repository>> list(Sql sql, Caller caller, RepositoryId parent, long afterId, int limit) {
        String query = """
                SELECT %s FROM repositories
                WHERE forked_from = $1 AND id > $2 AND ($4::bigint[] IS NULL OR id = ANY($4))
                ORDER BY id LIMIT $3""".formatted(Repository.COLUMNS);
        return sql.list(query, Repository::from, parent, afterId, limit, caller.visibleIds());
    }

    /** Stores a new fork's sizes. A fork whose packs are {@code housekept} already is spared its first housekeeping. */
    public Uni<Void> recordBuilt(Sql transaction, RepositoryId fork, Map<String, Long> sizes, boolean housekept) {
        return transaction.execute(
                """
                WITH built AS (SELECT * FROM unnest($2::text[], $3::bigint[]) AS built (node, bytes)),
                     sized AS (UPDATE replicas SET size_bytes = bytes FROM built WHERE repository_id = $1 AND replicas.node = built.node)
                UPDATE repositories
                SET size_bytes = (SELECT max(bytes) FROM built), housekeep_at = CASE WHEN $4 THEN NULL ELSE housekeep_at END
                WHERE id = $1""",
                fork,
                sizes.keySet().toArray(String[]::new),
                sizes.keySet().stream().map(sizes::get).toArray(Long[]::new),
                housekept);
    }
}
