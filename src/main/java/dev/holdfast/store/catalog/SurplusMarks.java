package dev.holdfast.store.catalog;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** The column {@code replicas.surplus_since}: when it was decided to give a replica up. Callers hold the repository's lock. */
@Singleton
public class SurplusMarks {
    /**
     * Marks exactly these replicas as surplus, and returns the time of the decision. The replicas that stay must be verified after that
     * time. To spare them a second verification, the time survives retries, and survives a swap of a surplus replica with one that stays.
     * The time is renewed when more replicas are to go than before, or after a day.
     */
    public Uni<Optional<Instant>> set(Sql transaction, RepositoryId id, List<String> nodes) {
        return transaction.execute("""
                WITH decision AS (
                  SELECT CASE WHEN count(*) >= cardinality($2::text[]) THEN max(surplus_since) ELSE clock_timestamp() END AS at
                  FROM replicas WHERE repository_id = $1 AND surplus_since > now() - interval '1 day')
                UPDATE replicas SET surplus_since = CASE WHEN node = ANY($2) THEN at END FROM decision
                WHERE repository_id = $1 AND (node = ANY($2) OR surplus_since IS NOT NULL)""", id, nodes.toArray(String[]::new)).chain(() -> decidedAt(transaction, id));
    }

    /** The time of the decision, or empty if no replica is marked. */
    public Uni<Optional<Instant>> decidedAt(Sql transaction, RepositoryId id) {
        String query =
                "SELECT surplus_since FROM replicas WHERE repository_id = $1 AND surplus_since IS NOT NULL  LIMIT 1";
        return transaction.first(query, row -> row.getOffsetDateTime(0).toInstant(), id);
    }
}
