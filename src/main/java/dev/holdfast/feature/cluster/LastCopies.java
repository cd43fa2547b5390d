package dev.holdfast.feature.cluster;

import static dev.holdfast.platform.async.Unis.failIf;

import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import io.smallrye.mutiny.Uni;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The queries for repositories whose last current copy is on one node, and that would be lost if the node were forgotten. A deleted
 * repository counts for as long as its delete can be undone.
 */
final class LastCopies {
    private static final int MAX_LISTED = 100;

    /** Whether the replica {@code own} is its repository's last current copy. The placeholder is the table of the other replicas. */
    private static final String IS_LAST = """
            (own.generation = repository.generation OR own.state = 'ahead') AND NOT EXISTS (
              SELECT FROM %s other
              WHERE other.repository_id = repository.id AND other.node <> own.node
                AND other.state = 'sound' AND other.generation = repository.generation)""";

    private static final String LIVE =
            "repositories repository JOIN replicas own ON repository_id = id WHERE node = $1";
    private static final String DELETED =
            "deleted_repositories repository JOIN deleted_replicas own ON repository_id = id WHERE node = $1 AND "
                    + DeletedRepositoriesTable.UNDOABLE;
    private static final String IS_LAST_LIVE = IS_LAST.formatted("replicas");
    private static final String IS_LAST_DELETED = IS_LAST.formatted("deleted_replicas");

    private LastCopies() {}

    /** How many copies a node has of deleted repositories that can be undeleted, and how many of those are the last current one. */
    record DeletedCopies(long all, long last) {}

    private record LastCopy(long id, boolean deleted) {}

    static Uni<DeletedCopies> countDeleted(Sql sql, String node) {
        String query = "SELECT count(*), count(*) FILTER (WHERE %s) FROM %s AND own.generation >= 0";
        return sql.one(
                query.formatted(IS_LAST_DELETED, DELETED),
                row -> new DeletedCopies(row.getLong(0), row.getLong(1)),
                node);
    }

    /**
     * Fails if the node has the last current copy of a repository. Checks those {@code among} the given IDs, or all if that is null. One
     * statement reads both kinds of repository, so a delete or an undelete at that moment hides none.
     */
    static Uni<Void> requireNone(Sql sql, String node, Long @Nullable [] among) {
        String chosen = among == null ? "$2::bigint[] IS NULL" : "id = ANY($2)";
        String query = """
                SELECT id, false AS deleted FROM %2$s AND %1$s AND %3$s
                UNION ALL
                SELECT id, true FROM %4$s AND %1$s AND %5$s
                ORDER BY deleted, id LIMIT $3""".formatted(chosen, LIVE, IS_LAST_LIVE, DELETED, IS_LAST_DELETED);
        return sql.list(query, row -> new LastCopy(row.getLong(0), row.getBoolean(1)), node, among, MAX_LISTED)
                .chain(copies -> failIf(!copies.isEmpty(), () -> refusal(node, copies)));
    }

    private static Problem refusal(String node, List<LastCopy> copies) {
        LastCopy first = copies.get(0);
        String remedy = first.deleted()
                ? ", which is deleted and can still be undeleted. Purge it, wait until HOLDFAST_REMOVE_AFTER has passed,"
                        + " or undelete it and then move it or accept the loss."
                : ". Bring it back, accept the loss, or purge the repository. See GET /api/v1/dataloss.";
        return ErrorCode.INVALID_STATE
                .because("The node " + node + " has the last current copy of repository " + first.id() + remedy)
                .with("repository_ids", copies.stream().map(LastCopy::id).toList());
    }
}
