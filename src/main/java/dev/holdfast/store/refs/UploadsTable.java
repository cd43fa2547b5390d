package dev.holdfast.store.refs;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The {@code uploads} table. An uploaded blob is retained as a ref's former value is: for the grace period. */
@Singleton
public class UploadsTable {
    public Uni<Void> record(Sql sql, RepositoryId id, Sha blob) {
        return sql.execute("""
                INSERT INTO uploads (repository_id, sha) SELECT id, $2 FROM repositories WHERE id = $1 FOR KEY SHARE
                ON CONFLICT (repository_id, sha) DO UPDATE SET at = now()""", id, blob.hex());
    }

    /** The blobs that were uploaded within the grace period, or after the given time. */
    public Uni<List<Sha>> recent(Sql sql, RepositoryId id, Duration grace, Instant orAfter) {
        String query =
                "SELECT sha, at, extract(epoch FROM now() - at) < $2::float8 AS in_grace FROM uploads WHERE repository_id = $1";
        // The time may be Instant.MAX, which PostgreSQL cannot take.
        return sql.list(query, row -> row, id, Sql.seconds(grace))
                .map(rows -> rows.stream()
                        .filter(row -> row.getBoolean("in_grace")
                                || row.getOffsetDateTime("at").toInstant().isAfter(orAfter))
                        .map(row -> new Sha(row.getString("sha")))
                        .toList());
    }

    /** Forgets the uploads that are older than {@code history}, and tells whether any is left. */
    public Uni<Boolean> trim(Sql sql, RepositoryId id, Duration history) {
        return sql.one("""
                WITH gone AS (DELETE FROM uploads WHERE repository_id = $1 AND extract(epoch FROM now() - at) >= $2::float8)
                SELECT EXISTS (SELECT FROM uploads WHERE repository_id = $1 AND extract(epoch FROM now() - at) < $2::float8)""", row -> row.getBoolean(0), id, Sql.seconds(history));
    }
}
