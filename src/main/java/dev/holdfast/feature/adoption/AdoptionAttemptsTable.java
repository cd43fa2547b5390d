package dev.holdfast.feature.adoption;

import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.jobs.Job;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;

/** The {@code adoption_attempts} table: the directories that an {@link AdoptionJob} is adopting, or has refused. */
@Singleton
class AdoptionAttemptsTable {
    private static final String INSERT = """
            INSERT INTO adoption_attempts (node, path_digest, job_id, begun, refusal) VALUES ($1, $2, $3, $4, $5)
            ON CONFLICT (node, path_digest) DO UPDATE
            SET job_id = $3, begun = adoption_attempts.begun OR $4, refusal = $5""";

    private final Database database;
    private final String self;

    AdoptionAttemptsTable(Database database, Membership membership) {
        this.database = database;
        this.self = membership.self();
    }

    /** Records that the job is about to adopt a directory of this node's that has no stamp. */
    Uni<Void> begin(Job job, String replicaPath) {
        return database.execute(INSERT, self, digest(replicaPath), job.id(), true, null);
    }

    Uni<Boolean> begun(String replicaPath) {
        String query = "SELECT EXISTS (SELECT FROM adoption_attempts WHERE node = $1 AND path_digest = $2 AND begun)";
        return database.one(query, row -> row.getBoolean(0), self, digest(replicaPath));
    }

    /** A reason may quote a damaged file, and PostgreSQL stores no NUL. */
    Uni<Void> refuse(Job job, String replicaPath, String reason) {
        return database.execute(INSERT, self, digest(replicaPath), job.id(), false, reason.replace('\0', ' '));
    }

    Uni<Void> delete(String replicaPath) {
        String statement = "DELETE FROM adoption_attempts WHERE node = $1 AND path_digest = $2";
        return database.execute(statement, self, digest(replicaPath));
    }

    /** The reason for each of the node's directories that was refused, by path. */
    Uni<Map<String, String>> refusals(String node, List<String> replicaPaths) {
        String query = """
                SELECT path, refusal FROM unnest($2::text[], $3::text[]) AS listed (path, digest)
                JOIN adoption_attempts ON node = $1 AND path_digest = digest
                WHERE refusal IS NOT NULL""";
        String[] digests = Sql.texts(replicaPaths, AdoptionAttemptsTable::digest);
        return database.list(query, row -> row, node, replicaPaths.toArray(String[]::new), digests)
                .map(rows -> rows.stream()
                        .collect(Collectors.toMap(
                                row -> row.getString(0), row -> row.getString(1), (one, same) -> one)));
    }

    private static String digest(String replicaPath) {
        return DigestUtils.sha256Hex(replicaPath);
    }
}
