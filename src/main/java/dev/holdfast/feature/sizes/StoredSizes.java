package dev.holdfast.feature.sizes;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The {@code size_bytes} columns of {@code replicas} and {@code repositories}.
 *
 * <p>The statements skip rows that are locked, so they can be in no deadlock. They commit without waiting for the write-ahead log, so a
 * write that wants one of their rows hardly waits. {@link SizeReporter} notices what was skipped or lost.
 */
@Singleton
class StoredSizes {
    /** What a repository's size should be. Corrupt replicas count only if none is sound. With neither kind, the size stays. */
    private static final String LARGEST_REPLICA = """
            coalesce((SELECT size_bytes FROM replicas
                      WHERE repository_id = repositories.id AND assigned AND state IN ('sound', 'corrupt') AND size_bytes IS NOT NULL
                      ORDER BY state = 'sound' DESC, size_bytes DESC LIMIT 1), repositories.size_bytes)""";

    /**
     * What the catalog says of one replica's size.
     *
     * @param bytes null if the replica has never been measured
     * @param repositoryAgrees whether the repository's size is the one that follows from its replicas'
     */
    record Recorded(
            RepositoryId id, String replicaPath, @Nullable Long bytes, boolean repositoryAgrees) {}

    /** The repositories whose replica on the node has never been measured. */
    Uni<List<RepositoryId>> unmeasured(Sql sql, String node, int limit) {
        String query = "SELECT repository_id FROM replicas WHERE node = $1 AND size_bytes IS NULL LIMIT $2";
        return sql.list(query, row -> new RepositoryId(row.getLong(0)), node, limit);
    }

    /** Leaves out the repositories that have no replica on the node. */
    Uni<List<Recorded>> on(Sql sql, String node, List<RepositoryId> ids) {
        String query = """
                SELECT id, replica_path, own.size_bytes, repositories.size_bytes = %s
                FROM repositories JOIN replicas own ON own.repository_id = id AND own.node = $1
                WHERE id = ANY($2) AND own.repository_id = ANY($2)""".formatted(LARGEST_REPLICA);
        return sql.list(
                query,
                row -> new Recorded(
                        new RepositoryId(row.getLong(0)), row.getString(1), row.getLong(2), row.getBoolean(3)),
                node,
                ids.stream().map(RepositoryId::value).toArray(Long[]::new));
    }

    /** Stores the sizes of the node's replicas, and then those of their repositories. */
    Uni<Void> store(Sql sql, String node, Map<RepositoryId, Long> sizes) {
        Object ids = sizes.keySet().stream().map(RepositoryId::value).toArray(Long[]::new);
        Object bytes = sizes.values().toArray(Long[]::new);
        String ofReplicas = """
                UPDATE replicas SET size_bytes = ($3::bigint[])[array_position($2::bigint[], repository_id)]
                FROM set_config('synchronous_commit', 'off', true)
                WHERE node = $1 AND repository_id = ANY(ARRAY(
                  SELECT repository_id FROM replicas WHERE node = $1 AND repository_id = ANY($2) FOR NO KEY UPDATE SKIP LOCKED))""";
        String ofRepositories = """
                UPDATE repositories SET size_bytes = %1$s
                FROM set_config('synchronous_commit', 'off', true)
                WHERE id = ANY(ARRAY(
                  SELECT id FROM repositories WHERE id = ANY($1) AND size_bytes <> %1$s FOR NO KEY UPDATE SKIP LOCKED))""".formatted(LARGEST_REPLICA);
        return sql.execute(ofReplicas, node, ids, bytes).chain(() -> sql.execute(ofRepositories, ids));
    }
}
