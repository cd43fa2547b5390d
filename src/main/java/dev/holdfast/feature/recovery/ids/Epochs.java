package dev.holdfast.feature.recovery.ids;

import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The {@code id_epoch} and {@code id_seal} tables. Each change is one statement that checks what it rests on, since the database
 * may have been replaced since it was read.
 */
@Singleton
class Epochs {
    /** Added to the time that may be lost, as a node's marks are up to a second old. */
    private static final Duration MARGIN = Duration.ofSeconds(2);

    /** So that a wrong clock cannot take IDs near 2^53, beyond which JavaScript rounds them. */
    private static final Duration MAX_LOST = Duration.ofDays(3650);

    private static final String SEAL = """
            INSERT INTO id_seal (file, written_by, server_started_at)
            SELECT pg_relation_filepath('id_seal'), pg_current_xact_id()::xid, pg_postmaster_start_time() FROM next
            ON CONFLICT (only_row) DO UPDATE
            SET file = excluded.file, written_by = excluded.written_by, server_started_at = excluded.server_started_at""";

    private static final String RESUME = """
            WITH next AS (UPDATE id_epoch SET epoch = epoch + 1, checked_at = now()
                          WHERE epoch = $1 AND (epoch = 0 OR (SELECT state FROM id_seal_state) = 'restarted') RETURNING epoch)
            """ + SEAL;

    private static final String SKIP = """
            WITH before AS (SELECT checked_at FROM id_epoch FOR UPDATE),
                 next AS (UPDATE id_epoch SET epoch = greatest(epoch, $1) + 1, checked_at = now() FROM before
                          RETURNING extract(epoch FROM now() - before.checked_at)::float8 AS lost_seconds),
                 sealed AS (%s)
            SELECT setval(name::regclass, greatest(pg_sequence_last_value(name::regclass), seen)
                                          + per_second * ceil(least(greatest(lost_seconds, 0), $5::float8) + $6::float8)::bigint)
            FROM next, unnest($2::text[], $3::bigint[], $4::int[]) AS sequence (name, seen, per_second)""".formatted(SEAL);

    /** The database as one statement saw it. */
    record Reading(Seal seal, IdMarks marks) {}

    Uni<Reading> read(Sql sql) {
        return sql.one("""
                SELECT state, epoch, ARRAY(SELECT coalesce(pg_sequence_last_value(name::regclass), 0)
                                           FROM unnest($1::text[]) WITH ORDINALITY AS sequence (name, place) ORDER BY place)
                FROM id_seal_state, id_epoch""", Epochs::reading, (Object) names());
    }

    /** Notes that the database was complete until now, so that a skip need not cover the time before. */
    Uni<Void> confirm(Sql sql, long epoch) {
        return sql.execute("""
                UPDATE id_epoch SET checked_at = now()
                WHERE only_row = (SELECT only_row FROM id_epoch WHERE epoch = $1 FOR UPDATE SKIP LOCKED)
                  AND (SELECT state FROM id_seal_state) = 'intact'""", epoch);
    }

    /** Seals a database that has lost nothing, unless another node was first. */
    Uni<Void> resume(Sql sql, long epoch) {
        return sql.execute(RESUME, epoch);
    }

    /**
     * Seals a database that may have lost something. Each sequence moves beyond what this node has seen, and then by as much as
     * can have been drawn since the database was last confirmed. That covers what only other nodes have seen.
     */
    Uni<Void> skip(Sql sql, IdMarks seen) {
        return sql.execute(
                SKIP,
                seen.epoch(),
                names(),
                IdSequence.ALL.stream().map(seen::last).toArray(Long[]::new),
                IdSequence.ALL.stream().map(IdSequence::perSecond).toArray(Integer[]::new),
                Sql.seconds(MAX_LOST),
                Sql.seconds(MARGIN));
    }

    private static String[] names() {
        return Sql.texts(IdSequence.ALL, IdSequence::name);
    }

    private static Reading reading(Row row) {
        Long[] values = row.getArrayOfLongs(2);
        Map<String, Long> last = IntStream.range(0, values.length)
                .boxed()
                .collect(Collectors.toMap(index -> IdSequence.ALL.get(index).name(), index -> values[index]));
        return new Reading(Input.constant("state", row.getString(0), Seal.class), new IdMarks(row.getLong(1), last));
    }
}
