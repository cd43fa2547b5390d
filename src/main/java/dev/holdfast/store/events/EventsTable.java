package dev.holdfast.store.events;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The {@code events} and {@code event_feed} tables. */
@Singleton
public class EventsTable {
    /** A page ends once it holds this many ref changes and SHAs, because one event may have a thousand. */
    private static final int MAX_ITEMS_PER_PAGE = 20_000;

    /** Steps from event to event, so that no details are read beyond the event that fills the page. */
    private static final String PAGE = """
            WITH RECURSIVE page (place, id, items) AS (
              SELECT 0, NULL::bigint, 0
              UNION ALL
              SELECT place + 1, next.id, items + coalesce(jsonb_array_length(coalesce(details -> 'changes', details -> 'shas')), 0)
              FROM page, LATERAL (SELECT id, details FROM events WHERE id = (ARRAY(%s))[place + 1] LIMIT 1) next
              WHERE items < $4)
            SELECT id, type, repository_id, at, details FROM events WHERE id = ANY(ARRAY(SELECT id FROM page)) ORDER BY id""";

    private static final String IN_RANGE = "id > $1 AND id <= $2 AND ($5::text[] IS NULL OR type = ANY($5))";

    /** How far the feed goes: up to the ID {@code newest}, and perhaps on to events that have no ID yet. */
    record Extent(long newest, boolean unnumbered) {}

    /** What {@link StoredCursors} says of a reader's cursor, and the feed's newest ID at that moment. */
    record CursorStatus(boolean trimmed, boolean valid, long newest) {}

    /** An event that is yet to be recorded. Its details include its actor. */
    public record NewEvent(EventType type, JsonObject details) {}

    /** Records an event. It has no ID until {@link #number} finds it committed. */
    public Uni<Void> record(
            Sql transaction, EventType type, RepositoryId repositoryId, String actor, JsonObject details) {
        String statement = "INSERT INTO events (type, repository_id, details) VALUES ($1, $2, $3)";
        return transaction.execute(
                statement, type.label(), repositoryId, details.copy().put("actor", actor));
    }

    /** Looks up a cursor, which is an event's ID or the 0 of an empty feed. IDs are never reused, so a lost event stays unknown. */
    Uni<CursorStatus> locate(Sql sql, long cursor) {
        String query = "SELECT %s, %s, newest_id FROM event_feed"
                .formatted(StoredCursors.isTrimmed("$1::bigint"), StoredCursors.isValid("$1::bigint"));
        return sql.one(query, row -> new CursorStatus(row.getBoolean(0), row.getBoolean(1), row.getLong(2)), cursor);
    }

    Uni<Extent> extent(Sql sql) {
        return sql.one(
                "SELECT newest_id, (SELECT min(arrival) FROM events WHERE id IS NULL) IS NOT NULL FROM event_feed",
                row -> new Extent(row.getLong(0), row.getBoolean(1)));
    }

    /**
     * Gives the next IDs to up to {@code limit} committed events, and tells how many. The lock is taken in a statement of its own, so
     * that the following statement sees what the lock's last holder did.
     */
    Uni<Integer> number(Sql transaction, int limit) {
        return transaction
                .execute("SELECT await_id_check(), pg_advisory_xact_lock('event_feed'::regclass::oid::bigint)")
                .chain(() -> transaction.one("""
                        WITH next AS (SELECT arrival, nextval('event_ids') AS id
                                      FROM (SELECT arrival FROM events WHERE id IS NULL ORDER BY arrival LIMIT $1) oldest),
                             numbered AS (UPDATE events SET id = next.id
                                          FROM next WHERE events.arrival = next.arrival AND events.id IS NULL)
                        UPDATE event_feed SET newest_id = greatest(newest_id, (SELECT max(id) FROM next))
                        RETURNING (SELECT count(*) FROM next)""", row -> row.getInteger(0), limit));
    }

    /** The first events in a range of IDs that match the filter. A page may end early, but has an event if any match. */
    Uni<List<Event>> between(Sql sql, long after, long upTo, EventFilter filter, int limit) {
        String[] labels = filter.typeLabels();
        Long[] ids = filter.repositoryIds();
        if (ids == null) {
            String query = PAGE.formatted("SELECT id FROM events WHERE " + IN_RANGE + " ORDER BY id LIMIT $3");
            return sql.list(query, Event::of, after, upTo, limit, MAX_ITEMS_PER_PAGE, labels);
        }
        String query = PAGE.formatted("""
                SELECT own.id FROM unnest($6::bigint[]) AS visible (repository_id),
                  LATERAL (SELECT id FROM events WHERE repository_id = visible.repository_id AND %s ORDER BY id LIMIT $3) own
                ORDER BY own.id LIMIT $3""".formatted(IN_RANGE));
        return sql.list(query, Event::of, after, upTo, limit, MAX_ITEMS_PER_PAGE, labels, ids);
    }

    /** The ID of the event that comes {@code count} events after a cursor, if there are so many. */
    Uni<Optional<Long>> idAhead(Sql sql, long after, int count) {
        String query = "SELECT id FROM events WHERE id > $1 ORDER BY id OFFSET $2 LIMIT 1";
        return sql.first(query, row -> row.getLong(0), after, count - 1);
    }

    static boolean fillsPage(List<Event> events) {
        return events.stream().mapToInt(Event::items).sum() >= MAX_ITEMS_PER_PAGE;
    }

    /** Deletes up to {@code limit} of the oldest events, stopping at the first that is within {@code history}. Tells how many. */
    Uni<Integer> trim(Sql sql, Duration history, int limit) {
        return sql.first("""
                WITH oldest AS NOT MATERIALIZED (SELECT id, at FROM events WHERE id IS NOT NULL ORDER BY id LIMIT $2),
                     young AS (SELECT id FROM oldest WHERE at > now() - $1::float8 * interval '1 second' ORDER BY id LIMIT 1),
                     gone AS (DELETE FROM events
                              WHERE id > (SELECT trimmed_id FROM event_feed)
                                AND id <= coalesce((SELECT id - 1 FROM young), (SELECT max(id) FROM oldest))
                              RETURNING id)
                UPDATE event_feed SET trimmed_id = greatest(trimmed_id, (SELECT max(id) FROM gone)) WHERE EXISTS (SELECT FROM gone)
                RETURNING (SELECT count(*) FROM gone)""", row -> row.getInteger(0), Sql.seconds(history), limit)
                .map(count -> count.orElse(0));
    }
}
