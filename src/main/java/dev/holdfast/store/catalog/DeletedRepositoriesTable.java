package dev.holdfast.store.catalog;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.DatabaseFailures;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;

/**
 * The {@code deleted_repositories} and {@code deleted_replicas} tables. While a repository is deleted, the lock on its row here takes the
 * place of {@link Catalog#lock}.
 */
@Singleton
public class DeletedRepositoriesTable {
    private static final String UNDOABLE = """
            SELECT %s, %s FROM deleted_repositories repositories LEFT JOIN deleted_replicas replicas ON repository_id = id
            WHERE id = $1 AND remove_at > clock_timestamp() AND irrevocable IS NOT TRUE
            ORDER BY rank, node""".formatted(Repository.COLUMNS, Replica.COLUMNS);

    private static final String MAKE_IRREVOCABLE = """
            UPDATE deleted_repositories SET irrevocable = true, remove_at = least(remove_at, now())
            WHERE id = $1 AND irrevocable IS NOT TRUE
            """;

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
        return sql.list(UNDOABLE, row -> row, id)
                .map(rows -> rows.stream().findFirst().map(row -> new Placement(Repository.from(row), replicas(rows))));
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
