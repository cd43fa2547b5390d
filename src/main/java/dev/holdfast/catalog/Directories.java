package dev.holdfast.catalog;

import dev.holdfast.catalog.Tombstones.Tombstone;
import dev.holdfast.db.Loops;
import dev.holdfast.db.Sql;
import dev.holdfast.jobs.JobKey;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Version;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** What the catalog expects on a disk: the {@code replicas} and {@code tombstones} tables, seen by node and path. */
@Singleton
public class Directories {
    private static final String ON_NODE = """
            SELECT repositories.*, node, replicas.generation AS replica_generation, assigned, voting, state, verified_at
            FROM repositories JOIN replicas ON repository_id = id AND node = $1
            """;

    private final Jobs jobs;

    Directories(Jobs jobs) {
        this.jobs = jobs;
    }

    /** A repository, and its replica on one node. */
    public record Expected(Repository repository, Replica replica) {}

    public Uni<List<Expected>> on(Sql sql, String node, long afterId, int limit) {
        return sql.list(
                ON_NODE + "WHERE repository_id > $2 AND id > $2 ORDER BY repository_id LIMIT $3",
                Directories::expected,
                node,
                afterId,
                limit);
    }

    public Uni<List<Expected>> at(Sql sql, String node, String virtualStorage, List<String> replicaPaths) {
        return sql.list(
                ON_NODE + "WHERE virtual_storage = $2 AND replica_path = ANY($3)",
                Directories::expected,
                node,
                virtualStorage,
                replicaPaths.toArray(String[]::new));
    }

    /** The repository whose replicas lie at this path, on whichever nodes. */
    public Uni<Optional<Repository>> owner(Sql sql, String virtualStorage, String replicaPath) {
        return sql.first(
                "SELECT * FROM repositories WHERE virtual_storage = $1 AND replica_path = $2",
                Repository::from,
                virtualStorage,
                replicaPath);
    }

    public Uni<List<Tombstone>> tombstonesAt(Sql sql, String node, List<String> replicaPaths) {
        return sql.list(
                "SELECT *, 0::bigint AS seconds_left FROM tombstones WHERE node = $1 AND replica_path = ANY($2)",
                Tombstones::from,
                node,
                replicaPaths.toArray(String[]::new));
    }

    /** Repositories whose directories the node should have removed, and that no job is going to. */
    public Uni<List<RepositoryId>> overdue(Sql sql, String node, int limit) {
        return sql.list("""
                SELECT repository_id FROM tombstones WHERE node = $1 AND remove_at <= now() AND NOT EXISTS (
                  SELECT FROM jobs WHERE repository_id = tombstones.repository_id AND kind = $2 AND node = $1
                                     AND state <> 'done' AND state <> 'dead')
                LIMIT $3""", row -> new RepositoryId(row.getLong(0)), node, Tombstones.REMOVAL, limit);
    }

    /** Has the directories that a repository left, and that hold nothing beyond {@code version}, removed now. */
    public Uni<Void> removeNow(Sql transaction, RepositoryId id, Version version) {
        return transaction
                .list("""
                UPDATE tombstones SET remove_at = now() - interval '1 second'
                WHERE repository_id = $1 AND generation = $2 AND nonce = $3 RETURNING node""", row -> row.getString(0), id.value(), version.generation(), version.nonce())
                .chain(nodes -> Loops.each(nodes, node -> jobs.enqueue(transaction, removal(id, node), Duration.ZERO)));
    }

    /** Takes back a repository's tombstones, unless their time is near. Gives the nodes whose directories are thus safe. */
    public Uni<List<String>> reprieve(Sql transaction, RepositoryId id) {
        return transaction
                .list(
                        "DELETE FROM tombstones WHERE repository_id = $1 AND remove_at > clock_timestamp() + interval '1 minute' RETURNING node",
                        row -> row.getString(0),
                        id.value())
                .call(nodes -> Loops.each(nodes, node -> jobs.withdraw(transaction, removal(id, node))));
    }

    public static JobKey removal(RepositoryId id, String node) {
        return new JobKey(Tombstones.REMOVAL, id.value(), node);
    }

    private static Expected expected(Row row) {
        return new Expected(Repository.from(row), Replica.from(row));
    }
}
