package dev.holdfast.feature.recovery.ids;

import dev.holdfast.platform.db.ConnectionPrelude;
import jakarta.inject.Singleton;
import org.jspecify.annotations.Nullable;

/**
 * What this node knows of how far the database has come: the {@link IdMarks} that it last saw, and the time that has passed
 * since, by its own clock.
 *
 * <p>A snapshot of PostgreSQL's machine may resume with its seal intact and its old time, but never with its connections. So every
 * new connection tells PostgreSQL both things before it can draw an ID.
 */
@Singleton
class IdWitness implements ConnectionPrelude {
    /**
     * If a sequence is behind its mark, the first part breaks the seal, which holds IDs back until the {@link IdGuard} has skipped.
     * The second part skips for a pause by this node's clock. That skip survives the rollback, and rolling back spares the wait for
     * a synchronous standby.
     */
    private static final String PRELUDE = """
            BEGIN;
            DO $$ BEGIN
              IF %3$s THEN
                IF EXISTS (SELECT FROM id_sequences WHERE last < ('%1$s'::jsonb ->> name)::bigint) THEN
                  DELETE FROM id_seal;
                END IF;
              END IF;
            END $$;
            COMMIT; BEGIN;
            DO $$ BEGIN
              IF %3$s THEN
                PERFORM skip_id_pause(%2$s) WHERE id_pause('id_node_clock', %2$s) IS NOT NULL;
              END IF;
            END $$;
            ROLLBACK;""";

    /** A connection may reach a standby, or a database whose schema is not migrated yet. */
    private static final String CAN_SKIP =
            "to_regproc('skip_id_pause') IS NOT NULL AND current_setting('transaction_read_only') = 'off'";

    private volatile IdMarks seen = IdMarks.NONE;

    /** How far PostgreSQL's clock was ahead of this node's at the last check, in milliseconds. Null before the first check. */
    private volatile @Nullable Long clockOffset;

    /** What PostgreSQL's clock should show now. Only elapsed time goes into it, so the nodes' clocks need not agree. */
    @Nullable
    Long expectedTime() {
        Long offset = clockOffset;
        return offset == null ? null : System.currentTimeMillis() + offset;
    }

    void sawTime(long serverMillis) {
        clockOffset = serverMillis - System.currentTimeMillis();
    }

    IdMarks seen() {
        return seen;
    }

    void saw(IdMarks marks) {
        seen = marks;
    }

    /** The marks hold only numbers and the names of Holdfast's own sequences, so they need no quoting. */
    @Override
    public String statements() {
        return PRELUDE.formatted(seen.lastAsJson().encode(), expectedTime(), CAN_SKIP);
    }
}
