package dev.holdfast.feature.recovery.ids;

import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import org.jspecify.annotations.Nullable;

/**
 * The {@code id_epoch} and {@code id_seal} tables. The database may be replaced between a read and the change that follows from it. So
 * each change is one statement, which checks its own precondition.
 */
@Singleton
class Epochs {
    private static final String SEAL = """
            INSERT INTO id_seal (file, written_by, server_started_at)
            SELECT pg_relation_filepath('id_seal'), pg_current_xact_id()::xid, pg_postmaster_start_time() FROM next
            ON CONFLICT (only_row) DO UPDATE
            SET file = excluded.file, written_by = excluded.written_by, server_started_at = excluded.server_started_at""";

    private static final String BEGIN = """
            WITH next AS (UPDATE id_epoch SET epoch = 1, checked_at = now() WHERE epoch = 0 RETURNING epoch)
            """ + SEAL;

    private static final String SKIP = """
            WITH before AS (SELECT checked_at FROM id_epoch WHERE epoch = $1 FOR UPDATE),
                 next AS (UPDATE id_epoch SET epoch = greatest(epoch, $2) + 1, checked_at = now() FROM before
                          RETURNING extract(epoch FROM now() - before.checked_at)::float8 AS lost_seconds),
                 sealed AS (%s)
            SELECT skip_ids(lost_seconds, $3, (extract(epoch FROM now()) * 1000)::bigint) FROM next""".formatted(SEAL);

    /** The database as one statement saw it. */
    record DatabaseState(Seal seal, IdMarks marks) {}

    Uni<DatabaseState> read(Sql sql) {
        return sql.one(
                "SELECT state, epoch, (SELECT jsonb_object_agg(name, last) FROM id_sequences) FROM id_seal_state, id_epoch",
                Epochs::reading);
    }

    /**
     * Skips for a pause, if there was one. Then notes that the database is complete, so that no later skip has to cover the time before.
     * Gives PostgreSQL's time, in milliseconds.
     */
    Uni<Long> confirm(Sql sql, long epoch, @Nullable Long expectedTime) {
        return sql.one("""
                WITH confirmed AS (UPDATE id_epoch SET checked_at = now()
                                   WHERE only_row = (SELECT only_row FROM id_epoch WHERE epoch = $1 FOR UPDATE SKIP LOCKED)
                                     AND (SELECT state FROM id_seal_state) = 'intact')
                SELECT id_server_time(), skip_id_pause($2)""", row -> row.getLong(0), epoch, expectedTime);
    }

    /** Seals a new database, unless another node was first. */
    Uni<Void> begin(Sql sql) {
        return sql.execute(BEGIN);
    }

    /**
     * Seals a database that may have lost transactions, unless another node was first. Each sequence skips as many IDs as can have
     * been drawn since the database was last confirmed, and at least past the marks that this node has seen.
     */
    Uni<Void> skip(Sql sql, long epoch, IdMarks seen) {
        return sql.execute(SKIP, epoch, seen.epoch(), seen.lastAsJson());
    }

    private static DatabaseState reading(Row row) {
        Seal seal = Input.constant("state", row.getString(0), Seal.class);
        return new DatabaseState(seal, IdMarks.of(row.getLong(1), row.getJsonObject(2)));
    }
}
