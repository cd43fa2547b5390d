package dev.holdfast.store.catalog;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.DatabaseFailures;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The {@code deleted_repositories} and {@code deleted_replicas} tables. While a repository is deleted, the lock on its row here takes the
 * place of {@link Catalog#lock}.
 */
@Singleton
public class DeletedRepositoriesTable {
    /** Whether the delete in a row of {@code deleted_repositories} can still be undone. If not, it is <i>final</i>. */
    public static final String UNDOABLE = "(remove_at > clock_timestamp() AND irrevocable IS NOT TRUE)";

    private static final String AS_LEFT = """
            SELECT %s, %s FROM deleted_repositories repositories LEFT JOIN deleted_replicas replicas ON repository_id = id
            WHERE id = $1 AND %s
            ORDER BY rank, node""".formatted(Repository.COLUMNS, Replica.COLUMNS, UNDOABLE);
    private static final String MAKE_IRREVOCABLE =
            "UPDATE deleted_repositories SET irrevocable = true WHERE id = $1 AND irrevocable IS NOT TRUE ";

    private final Catalog catalog;

    DeletedRepositoriesTable(Catalog catalog) {
        this.catalog = catalog;
    }

    /** A repository whose row is locked, in one table or the other. */
    public record Locked(Repository repository, boolean deleted) {}

    /** Locks a repository whether or not it is deleted. The catalog is asked twice, since an undelete may move the row back meanwhile. */
    public Uni<Locked> lockEvenIfDeleted(Sql transaction, RepositoryId id) {
        return lockExisting(transaction, id)
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithUni(() -> transaction
                        .first(DeletedRepository.SELECT + "WHERE id = $1 FOR UPDATE", Repository::from, id)
                        .chain(found -> found.map(repository -> just(new Locked(repository, true)))
                                .orElseGet(() -> lockExisting(transaction, id))));
    }

    /** The repository and its replicas as they were left, if its delete can still be undone. */
    public Uni<Optional<Placement>> undoable(Sql sql, RepositoryId id) {
        return sql.list(AS_LEFT, row -> row, id)
                .map(rows -> rows.stream().findFirst().map(row -> new Placement(Repository.from(row), replicas(rows))));
    }

    /** How much longer the delete can be undone. Zero if it is final, or if the repository is not deleted. */
    public Uni<Duration> undoableFor(Sql sql, RepositoryId id) {
        String query = "SELECT ceil(extract(epoch FROM remove_at - now()))::bigint FROM deleted_repositories";
        return sql.first(query + " WHERE id = $1 AND " + UNDOABLE, row -> Duration.ofSeconds(row.getLong(0)), id)
                .map(left -> left.orElse(Duration.ZERO));
    }

    /** The repository and its replicas, if it exists or can be undeleted. The lock keeps a delete or an undelete from hiding it. */
    public Uni<Optional<Placement>> placementUnlessFinal(Sql transaction, RepositoryId id) {
        return lockEvenIfDeleted(transaction, id)
                .chain(locked -> locked.deleted()
                        ? undoable(transaction, id)
                        : catalog.placement(transaction, id).map(Optional::of))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithItem(Optional.empty());
    }

    /** Locks the deleted repositories that have a tombstone at a path on a node, and the one that the stamp there names, if any. */
    public Uni<List<RepositoryId>> lockAt(
            Sql transaction, String node, String path, @Nullable RepositoryId stampedId, @Nullable Long stampedOrigin) {
        String query = """
                SELECT id FROM deleted_repositories
                WHERE id = ANY(ARRAY(SELECT repository_id FROM tombstones WHERE node = $1 AND replica_path = $2))
                   OR (id = $3 AND origin = $4)
                ORDER BY id FOR UPDATE""";
        return transaction.list(query, row -> new RepositoryId(row.getLong(0)), node, path, stampedId, stampedOrigin);
    }

    /** Adds a fork that is still being made, as deleted for good. If it is never finished, this row lets it be found and purged. */
    public Uni<Void> addUnfinished(Sql transaction, NewRepository wanted, ReplicaTarget target) {
        String statement = """
                INSERT INTO deleted_repositories (id, virtual_storage, relative_path, replica_path, origin, generation, nonce,
                                                  default_branch, default_branch_chosen, replication_factor, forked_from, network_id,
                                                  deleted_at, remove_at, irrevocable)
                VALUES ($1, $2, $3, $4, $5, $6, $7, $8, false, $9, $10, $11, now(), now(), true)
                ON CONFLICT DO NOTHING""";
        return transaction.execute(
                statement,
                target.id(),
                wanted.name().virtualStorage(),
                wanted.name().relativePath(),
                target.replicaPath(),
                target.origin(),
                target.version().generation(),
                target.version().nonce(),
                target.defaultBranch(),
                wanted.replicationFactor(),
                wanted.lineage().forkedFrom(),
                wanted.lineage().networkId());
    }

    /** Takes back {@link #addUnfinished}, in the transaction that registers the fork. */
    public Uni<Void> removeUnfinished(Sql transaction, RepositoryId id) {
        return transaction.execute("DELETE FROM deleted_repositories WHERE id = $1", id);
    }

    /**
     * Records whether a locked repository, deleted or not, has <i>leftovers</i>: directories that are or may be its own, and that no
     * tombstone records any more. Only a purge removes them.
     */
    public Uni<Void> setLeftovers(Sql transaction, Locked locked, boolean leftovers) {
        String table = locked.deleted() ? "deleted_repositories" : "repositories";
        return transaction.execute(
                "UPDATE " + table + " SET leftovers = $2 WHERE id = $1",
                locked.repository().id(),
                leftovers);
    }

    /** Makes the forgetting of any of the deleted repository's nodes wait for the transaction. */
    public Uni<Void> lockNodes(Sql transaction, RepositoryId id) {
        return transaction.execute("""
                SELECT FROM nodes WHERE name IN (SELECT node FROM deleted_replicas WHERE repository_id = $1)
                ORDER BY name FOR KEY SHARE""", id);
    }

    /** Moves the rows of a locked repository and of its replicas back into the catalog. */
    public Uni<Void> undelete(Sql transaction, RepositoryId id, RepositoryName name) {
        return transaction
                .execute("SELECT FROM undelete_repository($1, $2)", id, name.relativePath())
                .onFailure(DatabaseFailures::isUniqueViolation)
                .transform(violation -> name.taken());
    }

    /** Rules out an undelete, after waiting for one that is under way. Does nothing if the repository is not deleted. */
    public Uni<Void> makeIrrevocable(Sql sql, RepositoryId id) {
        return sql.execute(MAKE_IRREVOCABLE, id);
    }

    /** As {@link #makeIrrevocable}, if the node's tombstone is due. That of a replica which was given up earlier does not count. */
    public Uni<Void> makeIrrevocableIfDue(Sql sql, RepositoryId id, String node) {
        return sql.execute(MAKE_IRREVOCABLE + """
                AND EXISTS (SELECT FROM tombstones JOIN deleted_replicas USING (repository_id, node)
                            WHERE repository_id = $1 AND node = $2 AND tombstones.remove_at <= now())""", id, node);
    }

    private Uni<Locked> lockExisting(Sql transaction, RepositoryId id) {
        return catalog.lock(transaction, id).map(found -> new Locked(found.repository(), false));
    }

    private static List<Replica> replicas(List<Row> rows) {
        return rows.stream()
                .filter(row -> row.getString("node") != null)
                .map(Replica::from)
                .toList();
    }
}
