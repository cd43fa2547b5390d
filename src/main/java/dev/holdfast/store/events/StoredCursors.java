package dev.holdfast.store.events;

import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;

/**
 * What a table that stores cursors needs to know of the feed. Most methods give an SQL expression. Their arguments are SQL too, such as a
 * column with its table's name, and never a user's text.
 */
public final class StoredCursors {
    /** No index finds events by their type, so the search for one that waits is bounded. */
    private static final int SEARCHED = 10_000;

    private StoredCursors() {}

    /** Whether events that follow the cursor have been dropped. */
    public static String isTrimmed(String cursor) {
        return "(" + cursor + " < (SELECT trimmed_id FROM event_feed))";
    }

    /** Whether a reader can go on from the cursor without a gap. */
    public static String isValid(String cursor) {
        return "(%1$s = (SELECT trimmed_id FROM event_feed) OR EXISTS (SELECT FROM events WHERE events.id = %1$s))"
                .formatted(cursor);
    }

    /** The cursor just before an event's ID. It is null if that event has been dropped. */
    public static String before(String eventId) {
        return """
                (SELECT coalesce((SELECT max(events.id) FROM events WHERE events.id < %1$s), trimmed_id)
                 FROM event_feed WHERE trimmed_id < %1$s)""".formatted(eventId);
    }

    /** The first event after the cursor that is younger than so many seconds. If there is none, the lowest ID that one can get. */
    public static String firstYoungerThan(String cursor, String seconds) {
        return """
                coalesce((SELECT events.id FROM events WHERE events.id > %s AND at > now() - %s * interval '1 second'
                          ORDER BY events.id LIMIT 1),
                         (SELECT newest_id + 1 FROM event_feed))""".formatted(cursor, seconds);
    }

    /**
     * The time of the first event after the cursor that matches, or null if none does. If the search ends early, it gives the time of
     * the last event that it saw, since no match can be older.
     *
     * @param types a {@code text[]}, which is null for all
     * @param repositoryIds a {@code bigint[]}, which is null for all
     */
    public static String oldestWaitingAt(String cursor, String types, String repositoryIds) {
        return """
                (SELECT at FROM (SELECT at, type, repository_id, row_number() OVER (ORDER BY events.id) AS place
                                 FROM events WHERE events.id > %1$s ORDER BY events.id LIMIT %4$s) ahead
                 WHERE place = %4$s OR ((%2$s IS NULL OR type = ANY(%2$s)) AND (%3$s IS NULL OR repository_id = ANY(%3$s)))
                 LIMIT 1)""".formatted(cursor, types, repositoryIds, SEARCHED);
    }

    /** The cursor from which a reader gets the events with this ID or a higher one. {@code field} names the ID in a refusal. */
    public static Uni<Long> startingAt(Sql sql, String field, long eventId) {
        return sql.one(
                "SELECT " + before("$1::bigint") + ", trimmed_id, newest_id FROM event_feed",
                row -> {
                    if (eventId < 1 || eventId > row.getLong(2) + 1) {
                        throw Input.invalid(field, "must be an event's ID. The newest is " + row.getLong(2));
                    }
                    if (row.getLong(0) == null) {
                        throw ErrorCode.INVALID_STATE
                                .because(
                                        "The events up to " + row.getLong(1)
                                                + " are older than HOLDFAST_HISTORY, and have been dropped. Begin with a later one.")
                                .with("field", field);
                    }
                    return row.getLong(0);
                },
                eventId);
    }
}
