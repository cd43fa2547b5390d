package dev.holdfast.feature.recovery.ids;

/**
 * The state of the seal: the one row of {@code id_seal}, which stays intact only while the same PostgreSQL server keeps running.
 *
 * <p>The table is unlogged, so PostgreSQL empties it in any recovery. The row names its own file and transaction, which a restored
 * dump does not keep. It also names the time at which the server started.
 */
enum Seal {
    INTACT,
    /** PostgreSQL was shut down cleanly. The files are the same, or a copy of them from that moment. */
    RESTARTED,
    /** There was a crash, a failover or a restore. */
    BROKEN
}
