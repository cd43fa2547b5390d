package dev.holdfast.store.catalog;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The directories that the members of a {@link ForkNetwork} may have on any disk, deleted members included. Each query is one statement, so
 * it finds a repository that is being deleted or undeleted exactly once.
 */
@Singleton
public class NetworkDirectories {
    private static final String MEMBERS = """
            WITH member AS (
              SELECT id, network_id, virtual_storage, relative_path, replica_path, NULL::timestamptz AS remove_at FROM repositories
              UNION ALL
              SELECT id, network_id, virtual_storage, relative_path, replica_path, %s FROM deleted_repositories)
            SELECT page.id, coalesce(network_id, page.id) AS network_id, virtual_storage, relative_path, replica_path, page.remove_at, (
              SELECT jsonb_object_agg(name, coalesce(
                (SELECT state FROM replicas WHERE repository_id = page.id AND node = name),
                (SELECT 'given_up' FROM tombstones WHERE repository_id = page.id AND node = name),
                'untracked'))
              FROM nodes WHERE nodes.virtual_storage = page.virtual_storage) AS nodes
            FROM (SELECT id, network_id, virtual_storage, relative_path, replica_path, remove_at FROM member
                  WHERE (id = $1 OR network_id = $2) AND id > $3 AND ($4::bigint[] IS NULL OR id = ANY($4))
                  ORDER BY id LIMIT $5) page
            ORDER BY page.id""".formatted(DeletedRepository.REMOVE_AT);

    /**
     * A repository, and the nodes that may have its files.
     *
     * @param removeAt null unless the repository is deleted
     * @param nodes every node of its virtual storage, since a directory that was set aside outlives its replica. Each has its replica's
     *     state, or {@code given_up} if it has a tombstone, or else {@code untracked}
     */
    public record Member(
            RepositoryId id,
            RepositoryId networkId,
            RepositoryName name,
            String replicaPath,
            @Nullable Instant removeAt,
            Map<String, String> nodes) {

        public boolean deleted() {
            return removeAt != null;
        }
    }

    public Uni<Optional<Member>> find(Sql sql, RepositoryId id) {
        return sql.first(MEMBERS, NetworkDirectories::member, id, null, 0L, null, 1);
    }

    /** The members after the given ID that the caller sees, in the order of their IDs. */
    public Uni<List<Member>> list(Sql sql, RepositoryId network, Caller caller, long afterId, int limit) {
        return sql.list(MEMBERS, NetworkDirectories::member, network, network, afterId, caller.visibleIds(), limit);
    }

    private static Member member(Row row) {
        Map<String, String> nodes = new TreeMap<>();
        if (row.getValue("nodes") instanceof JsonObject states) {
            states.fieldNames().forEach(node -> nodes.put(node, states.getString(node)));
        }
        return new Member(
                new RepositoryId(row.getLong("id")),
                new RepositoryId(row.getLong("network_id")),
                new RepositoryName(row.getString("virtual_storage"), row.getString("relative_path")),
                row.getString("replica_path"),
                Sql.instant(row, "remove_at"),
                nodes);
    }
}
