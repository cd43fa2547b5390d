package dev.holdfast.feature.deletion;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;

/**
 * Erases the rows of deleted repositories that no disk has any more, which are those with neither a tombstone nor
 * {@linkplain DeletedRepositoriesTable#setLeftovers leftovers}. Such a repository cannot be undeleted. Its row in
 * {@code deleted_repositories} goes last, so work that is cut short is found again.
 *
 * <p>A tombstone also goes when its node is forgotten, or when an older version removes the directory. Neither reports that, so every node
 * goes round all deleted repositories, a page at a time.
 */
@Singleton
class RowEraser {
    /** Pins come before their owners, because no query expects a pending pin without one. */
    private static final List<String> TABLES =
            List.of("pins", "pin_owners", "refs", "ref_log", "generations", "rules", "uploads");

    private static final int PAGE = 1000;
    private static final int ROWS_PER_BATCH = 5000;

    private final RateLimitedLog log = new RateLimitedLog(RowEraser.class);
    private final Database database;
    private volatile long afterId;

    RowEraser(Database database) {
        this.database = database;
    }

    private record Deleted(RepositoryId id, boolean onDisk) {}

    /** Erases those of the repositories that are deleted and on no disk, in as many transactions as that takes. */
    Uni<Void> erase(List<RepositoryId> repositories) {
        Long[] ids = repositories.stream().map(RepositoryId::value).toArray(Long[]::new);
        return Loops.<Boolean>repeatWhile(
                () -> database.transaction(transaction ->
                        lockRemoved(transaction, ids).chain(removed -> eraseBatch(transaction, removed, TABLES))),
                more -> more);
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> eraseNextPage() {
        Uni<Void> pass = nextPage()
                .map(page -> page.stream()
                        .filter(deleted -> !deleted.onDisk())
                        .map(Deleted::id)
                        .toList())
                .chain(removed -> when(!removed.isEmpty(), () -> erase(removed)));
        return log.survive("Erasing deleted repositories", pass);
    }

    private Uni<List<Deleted>> nextPage() {
        String query = """
                SELECT id, leftovers OR (SELECT true FROM tombstones WHERE repository_id = id LIMIT 1) IS NOT NULL
                FROM deleted_repositories WHERE id > $1 ORDER BY id LIMIT $2""";
        return database.list(
                        query, row -> new Deleted(new RepositoryId(row.getLong(0)), row.getBoolean(1)), afterId, PAGE)
                .invoke(page -> afterId =
                        page.size() < PAGE ? 0 : page.get(PAGE - 1).id().value());
    }

    /** The tombstones are read in a statement of their own, which sees what the last holder of the lock did. */
    private static Uni<Long[]> lockRemoved(Sql transaction, Long[] ids) {
        String lock = "SELECT id FROM deleted_repositories WHERE id = ANY($1) AND NOT leftovers ORDER BY id FOR UPDATE";
        String removed = """
                SELECT ARRAY(SELECT id FROM unnest($1::bigint[]) AS locked (id)
                             WHERE NOT EXISTS (SELECT FROM tombstones WHERE repository_id = id))""";
        return transaction
                .list(lock, row -> row.getLong(0), (Object) ids)
                .chain(locked ->
                        transaction.one(removed, row -> row.getArrayOfLongs(0), (Object) locked.toArray(Long[]::new)));
    }

    /** Empties one table after the other, and stops at the first that fills a batch. Tells whether rows are left. */
    private static Uni<Boolean> eraseBatch(Sql transaction, Long[] ids, List<String> tables) {
        if (ids.length == 0) {
            return just(false);
        }
        if (tables.isEmpty()) {
            String last = "DELETE FROM deleted_repositories WHERE id = ANY($1)";
            return transaction.execute(last, (Object) ids).replaceWith(false);
        }
        String statement = """
                DELETE FROM %1$s WHERE ctid = ANY(ARRAY(SELECT ctid FROM %1$s WHERE repository_id = ANY($1) LIMIT $2))""";
        List<String> rest = tables.subList(1, tables.size());
        return transaction
                .update(statement.formatted(tables.get(0)), ids, ROWS_PER_BATCH)
                .chain(rows -> rows == ROWS_PER_BATCH ? just(true) : eraseBatch(transaction, ids, rest));
    }
}
