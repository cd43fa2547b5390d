package dev.holdfast.store.catalog;

import io.vertx.sqlclient.Row;
import java.time.Instant;

/**
 * A repository that has been deleted, and that some disk still has.
 *
 * @param removeAt the delete can be undone until this time
 */
public record DeletedRepository(Repository repository, Instant deletedAt, Instant removeAt) {
    /** Selects what {@link #from} reads. */
    static final String SELECT =
            "SELECT " + Repository.COLUMNS + ", deleted_at, remove_at FROM deleted_repositories repositories ";

    static DeletedRepository from(Row row) {
        return new DeletedRepository(
                Repository.from(row),
                row.getOffsetDateTime("deleted_at").toInstant(),
                row.getOffsetDateTime("remove_at").toInstant());
    }
}
