package dev.holdfast.feature.recovery.ids;

/**
 * The state of the row in {@code id_seal}, which lasts only while the database stays where it is. Its table is unlogged, so
 * PostgreSQL empties it in any recovery. It names its own file and transaction, which a dump does not keep, and the server's start.
 */
enum Seal {
    INTACT,
    /** PostgreSQL was shut down cleanly. The files are the same, or a copy of them from that moment. */
    RESTARTED,
    /** There was a crash, a failover or a restore. */
    BROKEN
}
