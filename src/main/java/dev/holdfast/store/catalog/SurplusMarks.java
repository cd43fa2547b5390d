package dev.holdfast.store.catalog;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** The {@code surplus_since} column of {@code replicas}: when it was decided to give a copy up. The caller holds the repository's lock. */
@Singleton
public class SurplusMarks {
    /**
     * Marks these replicas and no others, and gives the time of the decision. That time stays through retries, and when a keeper
     * and a surplus replica change places, so that no keeper is verified twice. It is renewed when more copies are to go than
     * before, or after a day.
     */
    public Uni<Optional<Instant>> set(Sql transaction, RepositoryId id, List<String> nodes) {
        return transaction
                .execute("""
                WITH decision AS (
                  SELECT CASE WHEN count(*) >= cardinality($2::text[]) THEN max(surplus_since) ELSE clock_timestamp() END AS at
                  FROM replicas WHERE repository_id = $1 AND surplus_since > now() - interval '1 day')
                UPDATE replicas SET surplus_since = CASE WHEN node = ANY($2) THEN at END FROM decision
                WHERE repository_id = $1 AND (node = ANY($2) OR surplus_since IS NOT NULL)""", id.value(), nodes.toArray(String[]::new))
                .chain(() -> decidedAt(transaction, id));
    }

    /** Empty if no replica is marked. */
    public Uni<Optional<Instant>> decidedAt(Sql transaction, RepositoryId id) {
        return transaction.first(
                "SELECT surplus_since FROM replicas WHERE repository_id = $1 AND surplus_since IS NOT NULL  LIMIT 1",
                row -> row.getOffsetDateTime(0).toInstant(),
                id.value());
    }
}
