package dev.holdfast.feature.cluster;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/**
 * The {@code factor_exemptions} table. It keeps a {@link FactorChangeJob} from overwriting a replication factor that was set after that
 * job's request. Callers hold the lock on the repository's row.
 */
@Singleton
public class FactorExemptionsTable {
    /** Exempts the repository from every request that has yet to reach it. */
    public Uni<Void> add(Sql transaction, RepositoryId id) {
        return transaction.execute("""
                INSERT INTO factor_exemptions (job_id, exempt_id)
                SELECT job_id, $1::bigint FROM factor_changes WHERE after_id < $1 AND $1 <= last_id
                ON CONFLICT DO NOTHING""", id);
    }

    Uni<Boolean> has(Sql transaction, long jobId, RepositoryId id) {
        String query = "SELECT EXISTS (SELECT FROM factor_exemptions WHERE job_id = $1 AND exempt_id = $2)";
        return transaction.one(query, row -> row.getBoolean(0), jobId, id);
    }
}
