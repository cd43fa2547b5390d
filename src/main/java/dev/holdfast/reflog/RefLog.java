package dev.holdfast.reflog;

import dev.holdfast.db.Sql;
import dev.holdfast.storage.RefChange;
import dev.holdfast.storage.RefName;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The {@code ref_log} table: every change of a ref, keep-around refs included. Replicas catch up from it, and grace counts from it. */
@Singleton
public class RefLog {
    /** A change, and the token that made it. */
    public record Entry(RefChange change, String actor) {}

    /**
     * What the log says that a replica must keep.
     *
     * @param complete whether the log reaches back to the cutoff
     */
    public record LetGo(List<Sha> recently, List<Sha> longAgo, Instant now, boolean complete) {}

    public Uni<Void> append(Sql transaction, RepositoryId id, long generation, List<Entry> entries) {
        return transaction.execute(
                """
                INSERT INTO ref_log (repository_id, generation, step, name, old_sha, new_sha, actor)
                SELECT $1, $2, step, name, old_sha, new_sha, actor
                FROM unnest($3::text[], $4::text[], $5::text[], $6::text[]) WITH ORDINALITY AS entry (name, old_sha, new_sha, actor, step)""",
                id.value(),
                generation,
                Sql.texts(entries, entry -> entry.change().name()),
                Sql.texts(entries, entry -> entry.change().oldSha()),
                Sql.texts(entries, entry -> entry.change().newSha()),
                Sql.texts(entries, Entry::actor));
    }

    /** The changes after one generation and up to another, in order; empty if there are over {@code limit} or some are trimmed. */
    public Uni<Optional<List<RefChange>>> between(Sql sql, RepositoryId id, long after, long upTo, int limit) {
        return sql.list("""
                        SELECT name, old_sha, new_sha FROM ref_log WHERE repository_id = $1 AND generation > $2 AND generation <= $3
                        ORDER BY generation, step LIMIT $4""", RefLog::change, id.value(), after, upTo, limit + 1)
                .chain(changes -> reaches(sql, id, after)
                        .map(whole -> Optional.of(changes).filter(all -> whole && all.size() <= limit)));
    }

    /** Whether the log holds every change after this generation. Ask after reading them, as it may be trimmed meanwhile. */
    public Uni<Boolean> reaches(Sql sql, RepositoryId id, long generation) {
        return sql.one(
                "SELECT EXISTS (SELECT FROM repositories WHERE id = $1 AND log_floor <= $2)",
                row -> row.getBoolean(0),
                id.value(),
                generation);
    }

    /** Has no replica catch up through the log from before this generation. The entries stay, as history. */
    public Uni<Void> breakAt(Sql transaction, RepositoryId id, long generation) {
        return transaction.execute("UPDATE repositories SET log_floor = $2 WHERE id = $1", id.value(), generation);
    }

    /** The values, old and new, of the refs that changed after a generation. */
    public Uni<List<Sha>> touchedAfter(Sql sql, RepositoryId id, long generation) {
        return sql.list("""
                SELECT DISTINCT sha FROM ref_log, LATERAL (VALUES (old_sha), (new_sha)) AS value (sha)
                WHERE repository_id = $1 AND generation > $2 AND sha IS NOT NULL""", row -> new Sha(row.getString(0)), id.value(), generation);
    }

    /** The values that refs were moved off, split by whether that last happened within {@code grace}. */
    public Uni<LetGo> letGo(Sql sql, RepositoryId id, Duration grace) {
        return sql.one(
                """
                WITH cutoff AS (SELECT now() - $2::float8 * interval '1 second' AS at),
                     value AS (SELECT old_sha, max(at) > (SELECT at FROM cutoff) AS recent FROM ref_log
                               WHERE repository_id = $1 AND old_sha IS NOT NULL GROUP BY old_sha)
                SELECT ARRAY(SELECT old_sha FROM value WHERE recent) AS recently,
                       ARRAY(SELECT old_sha FROM value WHERE NOT recent) AS long_ago, now(),
                       EXISTS (SELECT FROM repositories, cutoff WHERE id = $1 AND log_floor_at <= cutoff.at) AS complete""",
                row -> new LetGo(
                        shas(row, "recently"),
                        shas(row, "long_ago"),
                        row.getOffsetDateTime("now").toInstant(),
                        row.getBoolean("complete")),
                id.value(),
                Sql.seconds(grace));
    }

    /** Drops the generations that are wholly older than {@code history}, under the repository's lock. Tells whether any entry is left. */
    public Uni<Boolean> trim(Sql transaction, RepositoryId id, Duration history) {
        return transaction
                .execute("""
                        WITH first_kept AS (SELECT generation FROM ref_log
                                            WHERE repository_id = $1 AND at > now() - $2::float8 * interval '1 second'
                                            ORDER BY generation LIMIT 1),
                             gone AS (DELETE FROM ref_log WHERE repository_id = $1 AND generation < ALL (SELECT generation FROM first_kept)
                                      RETURNING generation, at)
                        UPDATE repositories SET log_floor = greatest(log_floor, (SELECT max(generation) FROM gone)),
                                                log_floor_at = greatest(log_floor_at, (SELECT max(at) FROM gone))
                        WHERE id = $1""", id.value(), Sql.seconds(history))
                .chain(() -> transaction.one(
                        "SELECT EXISTS (SELECT FROM ref_log WHERE repository_id = $1)",
                        row -> row.getBoolean(0),
                        id.value()));
    }

    private static List<Sha> shas(Row row, String column) {
        return Stream.of(row.getArrayOfStrings(column)).map(Sha::new).toList();
    }

    private static RefChange change(Row row) {
        return new RefChange(
                new RefName(row.getString("name")),
                Sha.ofNullable(row.getString("old_sha")),
                Sha.ofNullable(row.getString("new_sha")));
    }
}
