package dev.holdfast.store.refs;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds in the ref log what has become of refs since a time. Keep-around refs are left out. */
@Singleton
public class MovedRefs {
    /**
     * The log has no index by time, but its times rise with its generations. So the query steps back from the newest entry to the first
     * that is old enough, and never reads the entries before that one. A place in the log is a pair of generation and step.
     *
     * <p>Another actor's last change is in the way unless it left the ref at the value to go back to. That is so if it came before the
     * actor's first change, and also if it was itself a rewind of the actor's changes.
     */
    private static final String SINCE = """
            WITH start AS (SELECT generation FROM ref_log
                           WHERE repository_id = $1 AND NOT starts_with(name, 'refs/keep-around/') AND at <= $2
                           ORDER BY generation DESC, step DESC LIMIT 1),
                 recent AS MATERIALIZED (
                           SELECT name, ARRAY[generation, step] AS place, $4::text IS NULL OR actor = $4 AS own FROM ref_log
                           WHERE repository_id = $1 AND NOT starts_with(name, 'refs/keep-around/')
                             AND generation >= coalesce((SELECT generation FROM start), 0) AND at > $2),
                 moved AS (SELECT name, min(place) FILTER (WHERE own) AS first_own, max(place) FILTER (WHERE NOT own) AS last_other,
                                  max(place) AS last
                           FROM recent WHERE starts_with(name, $3) GROUP BY name)
            SELECT name, present.new_sha AS present_sha, earlier.old_sha AS earlier_sha, other.actor, other.at, other.new_sha AS other_sha
            FROM moved
                 CROSS JOIN LATERAL (SELECT old_sha FROM ref_log
                                     WHERE repository_id = $1 AND generation = first_own[1] AND step = first_own[2] LIMIT 1) earlier
                 CROSS JOIN LATERAL (SELECT new_sha FROM ref_log
                                     WHERE repository_id = $1 AND generation = last[1] AND step = last[2] LIMIT 1) present
                 LEFT JOIN LATERAL (SELECT actor, at, new_sha FROM ref_log
                                    WHERE repository_id = $1 AND generation = last_other[1] AND step = last_other[2]
                                      AND new_sha IS DISTINCT FROM earlier.old_sha LIMIT 1) other ON true
            WHERE present.new_sha IS DISTINCT FROM earlier.old_sha
            ORDER BY first_own DESC LIMIT $5""";

    /**
     * A ref that no longer has the value that it had before an actor's first change.
     *
     * @param undo the change from the ref's present value back to that one
     * @param overwrites the last change by another actor, if the undo would do away with its result
     */
    public record MovedRef(RefChange undo, @Nullable OtherChange overwrites) {}

    /** A change that gave the ref this value, or deleted it. */
    public record OtherChange(
            String actor, Instant at, @Nullable Sha value) {}

    /**
     * The refs that an actor has changed after a time. A null actor stands for everybody. The ref whose first change is the latest comes
     * first. The list is complete only if the log reaches the time, so ask {@link RefLookup#requireRecorded} afterwards.
     */
    public Uni<List<MovedRef>> since(
            Sql sql, RepositoryId id, Instant time, String prefix, @Nullable String actor, int limit) {
        return sql.list(SINCE, MovedRefs::movedRef, id, time, prefix, actor, limit);
    }

    private static MovedRef movedRef(Row row) {
        RefChange undo = new RefChange(
                new RefName(row.getString("name")),
                Sha.ofNullable(row.getString("present_sha")),
                Sha.ofNullable(row.getString("earlier_sha")));
        Instant at = Sql.instant(row, "at");
        return new MovedRef(
                undo,
                at == null
                        ? null
                        : new OtherChange(row.getString("actor"), at, Sha.ofNullable(row.getString("other_sha"))));
    }
}
