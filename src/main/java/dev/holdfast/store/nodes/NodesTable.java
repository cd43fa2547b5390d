package dev.holdfast.store.nodes;

import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The {@code nodes} table. */
@Singleton
public class NodesTable {

    public Uni<List<Node>> all(Sql sql) {
        return sql.list("""
                SELECT name, virtual_storage, url, disk_id, stopping, draining,
                       (extract(epoch FROM clock_timestamp() - heartbeat_at) * 1000)::bigint AS silent_ms
                FROM nodes ORDER BY name""", NodesTable::node);
    }

    /** The name of a node that has not reached the level, and is not known to have stopped. */
    Uni<Optional<String>> firstOlder(Sql sql, FeatureLevel level) {
        return sql.first("""
                SELECT name FROM nodes
                WHERE (feature_level < $1 OR level_process_id IS DISTINCT FROM process_id)
                  AND NOT (stopping AND heartbeat_at < clock_timestamp() - $2::float8 * interval '1 second')
                ORDER BY name LIMIT 1""", row -> row.getString(0), level.number(), Sql.seconds(Node.UNHEALTHY_AFTER));
    }

    public Uni<Long> replicaCount(Sql sql, String name) {
        return sql.one("SELECT count(*) FROM replicas WHERE node = $1", row -> row.getLong(0), name);
    }

    /** The names of the nodes that have a replica of any of these repositories. */
    public Uni<List<String>> holding(Sql sql, Long[] repositoryIds) {
        return sql.list(
                "SELECT DISTINCT node FROM replicas WHERE repository_id = ANY($1)", row -> row.getString(0), (Object)
                        repositoryIds);
    }

    public Uni<Void> setDraining(Sql sql, String name, boolean draining) {
        return sql.execute("UPDATE nodes SET draining = $2 WHERE name = $1", name, draining);
    }

    /** Deletes a node with its jobs and tombstones, unless it still has a replica. Tells whether the node is gone. */
    public Uni<Boolean> forget(Sql transaction, String name) {
        // The lock waits for any transaction that is assigning the node a replica, so that the next statement sees that
        // replica.
        return transaction
                .execute("SELECT FROM nodes WHERE name = $1 FOR UPDATE", name)
                .chain(() -> transaction.one("""
                        WITH held AS (SELECT FROM replicas WHERE node = $1 LIMIT 1),
                             forgotten AS (DELETE FROM nodes WHERE name = $1 AND NOT EXISTS (SELECT FROM held))
                        SELECT NOT EXISTS (SELECT FROM held)""", row -> row.getBoolean(0), name));
    }

    /** Makes nodes that start at once take turns. */
    public Uni<Void> lock(Sql transaction) {
        return transaction.execute("SELECT pg_advisory_xact_lock('nodes'::regclass::oid::bigint)");
    }

    /** The names of the nodes that last started with a different cluster secret. */
    public Uni<List<String>> withAnotherKey(Sql transaction, @Nullable Integer keyFingerprint) {
        return transaction.list(
                "SELECT name FROM nodes WHERE key_fingerprint <> $1", row -> row.getString(0), keyFingerprint);
    }

    public Uni<Void> rename(Sql transaction, String from, String to) {
        return transaction.execute("UPDATE nodes SET name = $2 WHERE name = $1", from, to);
    }

    public Uni<Void> register(
            Sql transaction, Settings.Node self, UUID diskId, UUID processId, @Nullable Integer keyFingerprint) {
        Settings.Cluster cluster = self.cluster();
        String url = cluster == null ? null : cluster.url().toString();
        return transaction.execute(
                """
                INSERT INTO nodes (name, virtual_storage, url, disk_id, process_id, key_fingerprint, heartbeat_at, feature_level, level_process_id)
                VALUES ($1, $2, $3, $4, $5, $6, now(), $7, $5)
                ON CONFLICT (name) DO UPDATE
                SET url = $3, disk_id = $4, process_id = $5, key_fingerprint = $6, heartbeat_at = now(), stopping = false,
                    feature_level = $7, level_process_id = $5""",
                self.name(),
                self.virtualStorage(),
                url,
                diskId,
                processId,
                keyFingerprint,
                FeatureLevel.ofThisVersion().number());
    }

    /** Records a heartbeat. Returns false if another process has taken over the node's name, or the node was forgotten. */
    public Uni<Boolean> recordHeartbeat(Sql sql, String name, UUID processId, boolean stopping) {
        String statement = "UPDATE nodes SET heartbeat_at = now(), stopping = $3 WHERE name = $1 AND process_id = $2";
        return sql.update(statement, name, processId, stopping).map(rows -> rows == 1);
    }

    private static Node node(Row row) {
        String url = row.getString("url");
        return new Node(
                row.getString("name"),
                row.getString("virtual_storage"),
                url == null ? null : URI.create(url),
                row.getUUID("disk_id"),
                Duration.ofMillis(row.getLong("silent_ms")),
                row.getBoolean("stopping"),
                row.getBoolean("draining"));
    }
}
