package dev.holdfast.feature.migrations.postgres;

import static dev.holdfast.feature.migrations.postgres.TableInspector.AT_LEAST_ONE;

import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.stream.Stream;

/**
 * Reads from the catalog what could refuse a migration's update of some rows and accept that of others: triggers,
 * constraints, generated columns and indexes.
 *
 * @param changed the columns that the migration changes
 * @param keys the sharding keys if the migration clears the changed columns, and otherwise empty
 */
public record UpdateHazards(TargetSession session, Table table, List<Column> changed, List<Column> keys) {
    /**
     * A unique index or exclusion constraint that reads a changed column.
     *
     * @param columns key columns in which two rows must be equal, and not null, in order to collide
     */
    public record UniqueIndex(String name, List<Column> columns) {}

    /**
     * Finds the affected columns of the table and of each partition: those that change, and the generated columns that
     * are derived from them. The pattern matches a stored expression that reads one of them, or reads the whole row.
     */
    private static final String AFFECTED = """
            WITH changed AS (
              SELECT attrelid AS relation, attnum AS number FROM pg_attribute
              WHERE attrelid = ANY ($1::bigint[]::oid[]) AND attname::text = ANY ($2::text[])),
            derived AS (
              SELECT relation, adnum AS number FROM pg_attrdef JOIN changed ON adrelid = relation
              WHERE strpos(adbin::text, ':varattno ' || number || ' ') > 0),
            affected AS (
              SELECT relation, array_agg(number) AS numbers, ':varattno (0|' || string_agg(number::text, '|') || ') ' AS pattern
              FROM (TABLE changed UNION TABLE derived) every_column GROUP BY relation)
            """;

    /**
     * Every update evaluates every check. So a check on other columns counts too, unless it is validated and immutable.
     * A plain index counts if the entry for a new value might be too large for it.
     */
    private static final String ANY_HAZARD = AFFECTED + """
            SELECT EXISTS (TABLE derived)
              OR EXISTS (
                SELECT FROM pg_trigger JOIN affected ON tgrelid = relation
                WHERE tgtype & 16 <> 0 AND tgenabled IN ('O', 'A')
                  AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = tgconstraint AND contype <> 't'))
              OR EXISTS (SELECT FROM pg_constraint JOIN affected ON confrelid = relation WHERE confkey && numbers)
              OR EXISTS (
                SELECT FROM pg_constraint c JOIN affected ON conrelid = relation
                WHERE CASE
                  WHEN contype = 'f' THEN conkey && numbers AND (NOT $3 OR confmatchtype = 'f')
                  WHEN contype <> 'c' THEN NOT convalidated
                  WHEN $3 AND pg_get_constraintdef(c.oid) ~ $5 AND $4::text[] <@ ARRAY(
                    SELECT attname::text FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey)) THEN false
                  ELSE NOT convalidated OR conbin::text ~ (pattern || '|SQLVALUEFUNCTION|COERCEVIAIO|COERCETODOMAIN') OR EXISTS (
                    SELECT FROM regexp_matches(conbin::text, 'funcid ([0-9]+)', 'g') called (ids)
                    JOIN pg_proc p ON p.oid = ids[1]::oid WHERE provolatile <> 'i') END)
              OR EXISTS (
                SELECT FROM pg_index JOIN affected ON indrelid = relation JOIN pg_class c ON c.oid = indexrelid
                WHERE indisready AND relname !~ '^holdfast_[0-9]+_[0-9a-f]+_todo_'
                  AND (concat(indexprs, indpred) ~ pattern OR NOT $3 AND indkey::int2[] && numbers AND (indisunique OR EXISTS (
                    SELECT FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey) AND attlen < 0))))
            """;

    /**
     * A null in a key column collides with nothing. So a migration that clears columns need not mind an index which has
     * each cleared column that it reads among its key columns. Equal indexes of several partitions give one row.
     */
    private static final String UNIQUE_INDEXES = AFFECTED + """
            SELECT min(indexrelid::regclass::text), compared
            FROM pg_index i JOIN affected ON indrelid = relation,
              LATERAL (SELECT (indkey::int2[])[0:indnkeyatts - 1] AS key, concat(indexprs, indpred) AS expressions,
                              to_jsonb(i) ->> 'indnullsnotdistinct' IS DISTINCT FROM 'true' AS nulls_distinct) parts,
              LATERAL (SELECT ARRAY(
                SELECT attname::text FROM unnest(key, indclass::oid[], indcollation::oid[]) k (number, class, collation_id)
                JOIN pg_attribute ON attrelid = indrelid AND attnum = number JOIN pg_opclass c ON c.oid = class
                WHERE NOT indisexclusion AND nulls_distinct AND opcdefault AND attgenerated = ''
                  AND NOT EXISTS (SELECT FROM pg_collation WHERE oid = collation_id AND NOT collisdeterministic)) AS compared) plain
            WHERE (indisunique OR indisexclusion) AND indisready AND (key && numbers OR expressions ~ pattern)
              AND NOT ($3 AND nulls_distinct AND NOT EXISTS (
                SELECT FROM unnest(numbers) n WHERE CASE WHEN n = ANY (key) THEN (relation, n) IN (TABLE derived)
                                                         ELSE expressions ~ (':varattno (0|' || n || ') ') END))
            GROUP BY compared ORDER BY 1
            """;

    /** Whether the table has anything that could refuse single rows. */
    public Uni<Boolean> exist() {
        String[] changedNames = Sql.texts(changed, Column::name);
        String[] keyNames = Sql.texts(keys, Column::name);
        return session.isTrue(ANY_HAZARD, table.ownAndLeafIds(), changedNames, !keys.isEmpty(), keyNames, AT_LEAST_ONE);
    }

    /** The indexes in which two changed rows might collide with each other. */
    public Uni<List<UniqueIndex>> uniqueIndexes() {
        String[] changedNames = Sql.texts(changed, Column::name);
        return session.list(UNIQUE_INDEXES, this::uniqueIndex, table.ownAndLeafIds(), changedNames, !keys.isEmpty());
    }

    private UniqueIndex uniqueIndex(Row row) {
        List<String> names = List.of(row.getArrayOfStrings(1));
        Stream<Column> compared = table.columns().stream().filter(column -> names.contains(column.name()));
        return new UniqueIndex(row.getString(0), compared.toList());
    }
}
