package dev.holdfast.store.refs;

import static dev.holdfast.platform.async.Unis.done;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The {@code ref_log} table: every change of a ref, keep-around refs included. Replicas catch up from it, and grace counts from it. */
@Singleton
public class RefLog {
    /** A change, and the name of the token that made it. */
    public record Entry(RefChange change, String actor) {}

    /** A value that a ref had until it was moved or deleted at the time {@code at}. */
    public record OldValue(long generation, int step, Sha sha, Instant at) {}

    /** The period for which the log is complete, by the database's clock. */
    public record Span(Instant completeSince, Instant now) {}

    /** The changes after one generation and up to another, in order. Empty if there are over {@code limit}, or if some were trimmed. */
    public Uni<Optional<List<RefChange>>> between(Sql sql, RepositoryId id, long after, long upTo, int limit) {
        return sql.list("""
                        SELECT name, old_sha, new_sha FROM ref_log WHERE repository_id = $1 AND generation > $2 AND generation <= $3
                        ORDER BY generation, step LIMIT $4""", RefLog::change, id, after, upTo, limit + 1)
                .chain(changes -> reaches(sql, id, after)
                        .map(whole -> Optional.of(changes).filter(all -> whole && all.size() <= limit)));
    }

    /** Whether the log holds every change after this generation. Ask after reading the changes, as the log may be trimmed meanwhile. */
    public Uni<Boolean> reaches(Sql sql, RepositoryId id, long generation) {
        String query = "SELECT EXISTS (SELECT FROM repositories WHERE id = $1 AND log_floor <= $2)";
        return sql.one(query, row -> row.getBoolean(0), id, generation);
    }

    /** Stops replicas that are behind this generation from catching up through the log. The entries stay, as history. */
    public Uni<Void> raiseFloor(Sql transaction, RepositoryId id, long generation) {
        return transaction.execute("UPDATE repositories SET log_floor = $2 WHERE id = $1", id, generation);
    }

    /** The values, old and new, of the refs that changed after a generation. */
    public Uni<List<Sha>> touchedAfter(Sql sql, RepositoryId id, long generation) {
        return sql.list("""
                SELECT DISTINCT sha FROM ref_log, LATERAL (VALUES (old_sha), (new_sha)) AS value (sha)
                WHERE repository_id = $1 AND generation > $2 AND sha IS NOT NULL""", row -> new Sha(row.getString(0)), id, generation);
    }

    /** The values that refs were given after a generation. */
    public Uni<List<Sha>> writtenAfter(Sql sql, RepositoryId id, long generation) {
        String query =
                "SELECT DISTINCT new_sha FROM ref_log WHERE repository_id = $1 AND generation > $2 AND new_sha IS NOT NULL";
        return sql.list(query, row -> new Sha(row.getString(0)), id, generation);
    }

    /** Visits every old value in the log, reading a page at a time. */
    public Uni<Void> forEachOldValue(Sql sql, RepositoryId id, Consumer<OldValue> action) {
        return Loops.pages(
                after -> sql.list("""
                        SELECT generation, step, old_sha, at FROM ref_log
                        WHERE repository_id = $1 AND old_sha IS NOT NULL
                          AND (generation, step) > (split_part($2, '/', 1)::bigint, split_part($2, '/', 2)::int)
                        ORDER BY generation, step LIMIT 20000""", RefLog::oldValue, id, after.isEmpty() ? "0/0" : after),
                last -> last.generation() + "/" + last.step(),
                page -> done().invoke(() -> page.forEach(action)));
    }

    public Uni<Span> span(Sql sql, RepositoryId id) {
        return sql.first(
                        "SELECT greatest(log_floor_at, 'epoch'), now() FROM repositories WHERE id = $1",
                        row -> new Span(
                                row.getOffsetDateTime(0).toInstant(),
                                row.getOffsetDateTime(1).toInstant()),
                        id)
                .map(found -> found.orElseThrow(() -> Repository.notFound(id)));
    }

    /** Deletes the generations that are wholly older than {@code history}, and tells whether any is left. The caller holds the row lock. */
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
                        WHERE id = $1""", id, Sql.seconds(history))
                .chain(() -> transaction.one(
                        "SELECT EXISTS (SELECT FROM ref_log WHERE repository_id = $1)", row -> row.getBoolean(0), id));
    }

    private static OldValue oldValue(Row row) {
        return new OldValue(
                row.getLong("generation"),
                row.getInteger("step"),
                new Sha(row.getString("old_sha")),
                row.getOffsetDateTime("at").toInstant());
    }

    private static RefChange change(Row row) {
        return new RefChange(
                new RefName(row.getString("name")),
                Sha.ofNullable(row.getString("old_sha")),
                Sha.ofNullable(row.getString("new_sha")));
    }
}
