package dev.holdfast.migrations.postgres;

import dev.holdfast.db.Sql;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * A function or view that reads a column which a migration would clear.
 *
 * @param name with its schema, unless that is on the search path
 */
public record Dependent(String name, String kind) {
    /**
     * PostgreSQL records what views and {@code BEGIN ATOMIC} functions read. Other functions are only text, so one
     * counts if it names the column, and either names the table or is one of its triggers. The same rows can be
     * read through each table from their leaf up to the root, so all of those count as the table.
     */
    private static final String FIND = """
            WITH RECURSIVE family (id) AS (
              SELECT unnest($1::bigint[])::oid UNION SELECT inhparent FROM pg_inherits JOIN family ON inhrelid = id),
            relations AS (SELECT oid, relname FROM pg_class WHERE oid IN (SELECT id FROM family)),
            recorded AS (
              SELECT classid, objid FROM pg_depend
              JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
              WHERE refclassid = 'pg_class'::regclass AND refobjid IN (SELECT oid FROM relations)
                AND attname::text = ANY ($2::text[])),
            words AS (
              SELECT is_column, '(?<!\\w)(' || string_agg(regexp_replace(word, '\\W', '\\\\\\&', 'g'), '|') || ')(?!\\w)' AS pattern
              FROM (SELECT true, unnest($2::text[]) UNION SELECT false, relname::text FROM relations) w (is_column, word)
              GROUP BY is_column)
            SELECT CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname || '.' END || relname AS name,
                   CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized_view' ELSE 'rule' END AS kind
            FROM recorded JOIN pg_rewrite r ON classid = 'pg_rewrite'::regclass AND r.oid = objid
            JOIN pg_class c ON c.oid = ev_class JOIN pg_namespace n ON n.oid = relnamespace
            UNION
            SELECT CASE WHEN pg_function_is_visible(p.oid) THEN '' ELSE nspname || '.' END || proname, 'function'
            FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
            WHERE nspname NOT IN ('pg_catalog', 'information_schema') AND proname !~ '^holdfast_[0-9]+_[0-9a-f]+_guard$'
              AND (p.oid IN (SELECT objid FROM recorded WHERE classid = 'pg_proc'::regclass)
                   OR (prosrc ~* (SELECT pattern FROM words WHERE is_column)
                       AND (prosrc ~* (SELECT pattern FROM words WHERE NOT is_column)
                            OR p.oid IN (SELECT tgfoid FROM pg_trigger WHERE tgrelid IN (SELECT oid FROM relations))
                            OR p.proargtypes::oid[] && ARRAY(SELECT reltype FROM pg_class WHERE oid IN (SELECT oid FROM relations)))))
            ORDER BY name
            """;

    public static Uni<List<Dependent>> find(Session session, Table table, List<Column> columns) {
        if (columns.isEmpty()) {
            return Uni.createFrom().item(List.of());
        }
        Long[] relations =
                Stream.concat(Stream.of(table.id()), Stream.of(table.leafIds())).toArray(Long[]::new);
        return session.list(
                FIND,
                row -> new Dependent(row.getString("name"), row.getString("kind")),
                relations,
                Sql.texts(columns, Column::name));
    }

    public boolean isAmong(Collection<String> acknowledged) {
        return acknowledged.stream().map(String::strip).anyMatch(name::equalsIgnoreCase);
    }
}
