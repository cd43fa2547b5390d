package dev.holdfast.store.catalog;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.catalog.TombstonesTable.Tombstone;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The directories that the catalog expects on a disk: the {@code replicas} and {@code tombstones} tables, by node and path. */
@Singleton
public class ExpectedDirectories {
    private static final String ON_NODE = "SELECT " + Repository.COLUMNS + ", " + Replica.COLUMNS
            + " FROM repositories JOIN replicas ON repository_id = id AND node = $1 ";

    private final JobQueue jobs;

    ExpectedDirectories(JobQueue jobs) {
        this.jobs = jobs;
    }

    /** A repository, and its replica on one node. */
    public record Expected(Repository repository, Replica replica) {}

    public Uni<List<Expected>> on(Sql sql, String node, long afterId, int limit) {
        String query = ON_NODE + "WHERE repository_id > $2 AND id > $2 ORDER BY repository_id LIMIT $3";
        return sql.list(query, ExpectedDirectories::expected, node, afterId, limit);
    }

    public Uni<List<Expected>> at(Sql sql, String node, String virtualStorage, List<String> replicaPaths) {
        String query = ON_NODE + "WHERE virtual_storage = $2 AND replica_path = ANY($3)";
        return sql.list(
                query, ExpectedDirectories::expected, node, virtualStorage, replicaPaths.toArray(String[]::new));
    }

    /** The repository whose replicas lie at this path, on whichever nodes. */
    public Uni<Optional<Repository>> owner(Sql sql, String virtualStorage, String replicaPath) {
        String query =
                "SELECT " + Repository.COLUMNS + " FROM repositories WHERE virtual_storage = $1 AND replica_path = $2";
        return sql.first(query, Repository::from, virtualStorage, replicaPath);
    }

    public Uni<List<Tombstone>> tombstonesAt(Sql sql, String node, List<String> replicaPaths) {
        String query = "SELECT " + TombstonesTable.COLUMNS
                + ", 0::bigint AS seconds_left FROM tombstones WHERE node = $1 AND replica_path = ANY($2)";
        return sql.list(query, TombstonesTable::from, node, replicaPaths.toArray(String[]::new));
    }

    /** The repositories whose directories the node should have removed by now, and that have no live removal job. */
    public Uni<List<RepositoryId>> overdue(Sql sql, String node, int limit) {
        return sql.list("""
                SELECT repository_id FROM tombstones WHERE node = $1 AND remove_at <= now() AND NOT EXISTS (
                  SELECT FROM jobs WHERE repository_id = tombstones.repository_id AND kind = $2 AND node = $1
                                     AND state <> 'done' AND state <> 'dead')
                LIMIT $3""", row -> new RepositoryId(row.getLong(0)), node, TombstonesTable.REMOVAL, limit);
    }

    /** Has the repository's given-up directories removed now, if their tombstones record {@code version}. */
    public Uni<Void> removeNow(Sql transaction, RepositoryId id, Version version) {
        return transaction
                .list("""
                UPDATE tombstones SET remove_at = now() - interval '1 second'
                WHERE repository_id = $1 AND generation = $2 AND nonce = $3 RETURNING node""", row -> row.getString(0), id, version.generation(), version.nonce())
                .chain(nodes -> Loops.each(nodes, node -> jobs.enqueue(transaction, removal(id, node), Duration.ZERO)));
    }

    /** Deletes the repository's tombstones that have over a minute left. Returns the nodes whose directories are therefore safe. */
    public Uni<List<String>> cancelRemovals(Sql transaction, RepositoryId id) {
        String statement =
                "DELETE FROM tombstones WHERE repository_id = $1 AND remove_at > clock_timestamp() + interval '1 minute' RETURNING node";
        return transaction
                .list(statement, row -> row.getString(0), id)
                .call(nodes -> Loops.each(nodes, node -> jobs.withdraw(transaction, removal(id, node))));
    }

    public static JobKey removal(RepositoryId id, String node) {
        return new JobKey(TombstonesTable.REMOVAL, id, node);
    }

    private static Expected expected(Row row) {
        return new Expected(Repository.from(row), Replica.from(row));
    }
}
