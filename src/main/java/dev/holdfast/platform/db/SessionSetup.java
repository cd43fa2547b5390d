package dev.holdfast.platform.db;

/**
 * The SQL that every session runs before it is used, to override the defaults of the server, the database and the role. It uses statements,
 * because a pooler would refuse start-up parameters.
 */
public final class SessionSetup {
    /**
     * Only {@code remote_apply} is stronger than {@code on}. The value is set even if it is right already, so that a
     * reload of the server's configuration cannot lower it.
     */
    private static final String DURABLE_COMMITS = """
            SELECT set_config('synchronous_commit',
                              CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false);
            """;

    /** Holdfast has deadlines of its own. Older servers lack the last two settings. */
    private static final String NO_TIMEOUTS = """
            SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;
            SELECT set_config(name, '0', false) FROM unnest(ARRAY['idle_session_timeout', 'transaction_timeout']) name
            WHERE current_setting(name, true) IS NOT NULL;
            """;

    private static final String SEMANTICS = """
            SET default_transaction_isolation = 'read committed'; SET client_min_messages = warning;
            SET standard_conforming_strings = on; SET array_nulls = on; SET transform_null_equals = off;
            SET TimeZone = 'UTC'; SET DateStyle = 'ISO, MDY'; SET IntervalStyle = postgres;
            SET bytea_output = hex; SET extra_float_digits = 3;
            """;

    /**
     * Narrows the search path to the schema that has Holdfast's tables, or else to the schema that will get them. Otherwise, a schema that
     * is later put first in the path would receive a second, empty installation.
     */
    private static final String OWN_SCHEMA = """
            SELECT set_config('search_path',
                              coalesce((SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass('pin_owners')),
                                       quote_ident(current_schema())), false);
            """;

    /** For every session on Holdfast's own database. */
    public static final String SCRIPT = NO_TIMEOUTS + DURABLE_COMMITS + SEMANTICS + OWN_SCHEMA;

    private SessionSetup() {}
}
