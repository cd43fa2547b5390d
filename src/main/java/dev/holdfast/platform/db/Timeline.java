package dev.holdfast.platform.db;

import io.vertx.core.Future;
import io.vertx.pgclient.PgException;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.SqlConnection;

/**
 * A PostgreSQL primary's timeline. Each promotion of a standby raises the number, so a former primary has a lower one.
 *
 * @param cluster the system identifier, which a primary shares with its standbys
 */
record Timeline(String cluster, long number) {
    /** Some managed servers have no write-ahead log to ask about. */
    static final Timeline UNKNOWN = new Timeline("", 0);

    /** The control file learns of a promotion only at the next checkpoint, but the name of the WAL file has it at once. */
    private static final String QUERY =
            "SELECT system_identifier::text, left(pg_walfile_name(pg_current_wal_lsn()), 8) FROM pg_control_system()";

    static Future<Timeline> of(SqlConnection primary) {
        return primary.query(QUERY)
                .execute()
                .map(rows -> from(rows.iterator().next()))
                .recover(failure -> failure instanceof PgException pg && !DatabaseFailures.isOutage(pg)
                        ? Future.succeededFuture(UNKNOWN)
                        : Future.failedFuture(failure));
    }

    boolean precedes(Timeline other) {
        return cluster.equals(other.cluster) && number < other.number;
    }

    private static Timeline from(Row row) {
        return new Timeline(row.getString(0), Long.parseLong(row.getString(1), 16));
    }
}
