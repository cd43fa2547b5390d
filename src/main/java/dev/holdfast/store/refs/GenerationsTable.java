package dev.holdfast.store.refs;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/** The {@code generations} table: the versions that the database has issued. A replica with any other version is ahead. */
@Singleton
public class GenerationsTable {
    /** What the database knows about a version that a replica has. */
    public enum VersionStatus {
        ISSUED,
        /** Older than any version on record. Trimming stops at what each replica is known to hold, so the version is merely old. */
        FORGOTTEN,
        NEVER_ISSUED
    }

    public Uni<Void> issue(Sql transaction, RepositoryId id, Version version) {
        String statement = "INSERT INTO generations (repository_id, generation, nonce) VALUES ($1, $2, $3)";
        return transaction.execute(statement, id, version.generation(), version.nonce());
    }

    public Uni<VersionStatus> statusOf(Sql sql, RepositoryId id, Version version) {
        return sql.one("""
                SELECT CASE WHEN EXISTS (SELECT FROM generations WHERE repository_id = $1 AND generation = $2 AND nonce = $3) THEN 'ISSUED'
                            WHEN EXISTS (SELECT FROM generations WHERE repository_id = $1 AND generation <= $2) THEN 'NEVER_ISSUED'
                            ELSE 'FORGOTTEN' END""", row -> VersionStatus.valueOf(row.getString(0)), id, version.generation(), version.nonce());
    }

    public Uni<Void> forgetBefore(Sql sql, RepositoryId id, long generation) {
        return sql.execute("DELETE FROM generations WHERE repository_id = $1 AND generation < $2", id, generation);
    }
}
