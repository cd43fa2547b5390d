package dev.holdfast.platform.db;

import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * The facts about a PostgreSQL server that decide whether Holdfast can use it.
 *
 * @param startedAt identifies one run of one server. It changes when a primary becomes a standby, which takes a restart
 * @param version such as 170005 for 17.5
 * @param schema quoted for SQL, and empty if the search path has none
 * @param installable whether Holdfast's tables exist, or the user may create them
 */
public record ServerState(
        String startedAt,
        int version,
        String encoding,
        boolean standby,
        boolean readOnly,
        boolean checksForeignKeys,
        boolean syncs,
        String schema,
        boolean installable) {

    /** To run after {@link SessionSetup#SCRIPT}. Each column is text. */
    public static final String QUERY = """
            SELECT pg_postmaster_start_time()::text AS started_at,
                   current_setting('server_version_num') AS version,
                   current_setting('server_encoding') AS encoding,
                   pg_is_in_recovery()::text AS standby,
                   current_setting('default_transaction_read_only') AS read_only,
                   current_setting('session_replication_role') AS replication_role,
                   current_setting('fsync') AS fsync,
                   coalesce(quote_ident(current_schema()), '') AS schema,
                   (to_regclass('pin_owners') IS NOT NULL OR has_schema_privilege(current_schema(), 'CREATE') IS TRUE)::text AS installable""";

    private static final int OLDEST_MAJOR = 14;

    /** Reads the row of {@link #QUERY}. */
    public static ServerState of(UnaryOperator<String> column) {
        return new ServerState(
                column.apply("started_at"),
                Integer.parseInt(column.apply("version")),
                column.apply("encoding"),
                column.apply("standby").equals("true"),
                column.apply("read_only").equals("on"),
                !column.apply("replication_role").equals("replica"),
                column.apply("fsync").equals("on"),
                column.apply("schema"),
                column.apply("installable").equals("true"));
    }

    /** Empty if Holdfast can use the server. Otherwise the fault and its remedy, in words that follow "the URL leads to". */
    public Optional<String> objection() {
        int major = version / 10_000;
        if (major < OLDEST_MAJOR) {
            return Optional.of("PostgreSQL " + major + ". Upgrade it to " + OLDEST_MAJOR + " or later.");
        }
        if (!encoding.equals("UTF8")) {
            return Optional.of(
                    "a database with the encoding " + encoding + ". Use one that was created with ENCODING 'UTF8'.");
        }
        if (standby) {
            return Optional.of("a standby, whose data may be stale. Point the address at the primary.");
        }
        // Holdfast does not override this setting, because operators and providers use it to stop writes to a server.
        if (readOnly) {
            return Optional.of(
                    "a read-only database. Turn default_transaction_read_only off, or point the address at the primary.");
        }
        if (!checksForeignKeys) {
            return Optional.of(
                    "sessions whose session_replication_role is replica, which turns foreign keys off. Reset it.");
        }
        if (schema.isEmpty()) {
            return Optional.of("a search_path with no schema that the user may use. Create one, or grant USAGE on it.");
        }
        if (!installable) {
            return Optional.of(
                    "the schema " + schema + ", in which the user may not create tables. Grant CREATE on it.");
        }
        return Optional.empty();
    }
}
