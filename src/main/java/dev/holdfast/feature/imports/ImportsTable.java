package dev.holdfast.feature.imports;

import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The {@code imports} table, which holds what a job's arguments must not show. A trigger forgets the credentials when the job ends. */
@Singleton
class ImportsTable {
    /**
     * An import whose repository has not appeared yet.
     *
     * @param origin the nonce of the repository's generation 0
     * @param remembered null if the source had credentials, and they are forgotten
     */
    record Unfinished(long origin, @Nullable SourceUrl remembered) {
        SourceUrl source() {
            if (remembered == null) {
                throw Cause.REFUSED.because("The credentials of this import were forgotten when it failed, so it cannot"
                        + " be retried. Send the import again.");
            }
            return remembered;
        }
    }

    Uni<Void> insert(Sql transaction, long jobId, long origin, SourceUrl source) {
        String statement = "INSERT INTO imports (job_id, origin, source_url, secret) VALUES ($1, $2, $3, $4)";
        return transaction.execute(statement, jobId, origin, source.reveal(), source.hasCredentials());
    }

    Uni<Optional<Unfinished>> find(Sql sql, long jobId) {
        return sql.first("SELECT origin, source_url FROM imports WHERE job_id = $1", ImportsTable::from, jobId);
    }

    Uni<Void> delete(Sql transaction, long jobId) {
        return transaction.execute("DELETE FROM imports WHERE job_id = $1", jobId);
    }

    private static Unfinished from(Row row) {
        String url = row.getString("source_url");
        return new Unfinished(row.getLong("origin"), url == null ? null : SourceUrl.stored(url));
    }
}
