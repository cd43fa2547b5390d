package dev.holdfast.store.catalog;

import io.vertx.sqlclient.Row;
import java.time.Instant;

/**
 * A repository that has been deleted, and that some disk still has.
 *
 * @param removeAt when its directories are removed
 */
public record DeletedRepository(Repository repository, Instant deletedAt, Instant removeAt) {
    /** When the directories of a row of {@code deleted_repositories} go. A purge brings that forward, and an older version sets it too. */
    static final String REMOVE_AT =
            "coalesce((SELECT max(remove_at) FROM tombstones WHERE repository_id = id), remove_at) AS remove_at";

    /** Selects what {@link #from} reads. */
    static final String SELECT =
            "SELECT " + Repository.COLUMNS + ", deleted_at, " + REMOVE_AT + " FROM deleted_repositories repositories ";

    static DeletedRepository from(Row row) {
        return new DeletedRepository(
                Repository.from(row),
                row.getOffsetDateTime("deleted_at").toInstant(),
                row.getOffsetDateTime("remove_at").toInstant());
    }
}
