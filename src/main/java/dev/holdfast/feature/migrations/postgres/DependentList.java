package dev.holdfast.feature.migrations.postgres;

import static dev.holdfast.feature.migrations.postgres.TableInspector.AT_LEAST_ONE;

import dev.holdfast.platform.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.List;

/**
 * The {@link Dependent}s of the columns that a migration would change, and the query that finds them.
 *
 * @param listed at most 100 dependents, beginning with those that are not acknowledged
 */
public record DependentList(List<Dependent> listed, long total, long unacknowledgedTotal) {
    private static final int MAX_LISTED = 100;

    /**
     * Selects the tables and columns to search for. A row can be read through its partition and through each table
     * above that, so all of those tables are included.
     */
    private static final String SUBJECT = """
            WITH RECURSIVE family (id) AS (
              SELECT unnest($1::bigint[])::oid UNION SELECT inhparent FROM pg_inherits JOIN family ON inhrelid = id),
            relations AS (SELECT oid, relname, relnamespace, reltype FROM pg_class WHERE oid IN (SELECT id FROM family)),
            columns AS (
              SELECT attrelid, attnum FROM pg_attribute JOIN family ON attrelid = id WHERE attname::text = ANY ($2::text[])),
            words AS (
              SELECT is_column, $$(?<!\\w)($$ || string_agg(regexp_replace(word, $$\\W$$, $$\\\\\\&$$, 'g'), '|') || $$)(?!\\w)$$ AS pattern
              FROM (SELECT true, unnest($2::text[]) UNION SELECT false, relname::text FROM relations) w (is_column, word)
              GROUP BY is_column),
            """;

    /**
     * Finds the objects that read the columns, directly or through a view.
     *
     * <p>PostgreSQL records most such dependencies. It does not record a reference to the whole row, a trigger's
     * arguments, or a publication of all columns, so those are searched for. The body of most functions is only text. A
     * function counts if its text names the column, and it also names the table, takes the table's rows or is one of
     * the table's triggers.
     */
    private static final String READERS = """
            readers (class, id, part) AS (
              SELECT classid::regclass, objid, objsubid FROM pg_depend JOIN columns ON refobjid = attrelid AND refobjsubid = attnum
              WHERE refclassid = 'pg_class'::regclass
              UNION
              SELECT classid::regclass, objid, 0 FROM pg_depend JOIN relations ON refobjid = relations.oid
              WHERE refclassid = 'pg_class'::regclass AND strpos(CASE classid
                  WHEN 'pg_rewrite'::regclass THEN (SELECT ev_action::text FROM pg_rewrite WHERE oid = objid)
                  WHEN 'pg_policy'::regclass THEN (SELECT concat(polqual, polwithcheck) FROM pg_policy WHERE oid = objid)
                  WHEN 'pg_proc'::regclass THEN (SELECT prosqlbody::text FROM pg_proc WHERE oid = objid)
                  WHEN 'pg_constraint'::regclass THEN (SELECT conbin::text FROM pg_constraint WHERE oid = objid)
                  WHEN 'pg_class'::regclass THEN (SELECT concat(indexprs, indpred) FROM pg_index WHERE indexrelid = objid)
                END, ':varattno 0 :vartype ' || reltype || ' ') > 0
              UNION
              SELECT 'pg_trigger'::regclass, t.oid, 0 FROM pg_trigger t JOIN family ON tgrelid = id, unnest($2::text[]) name
              WHERE position(decode('00', 'hex') || convert_to(name, getdatabaseencoding()) || decode('00', 'hex')
                             IN decode('00', 'hex') || tgargs) > 0
              UNION
              SELECT 'pg_publication'::regclass, p.oid, 0
              FROM pg_publication p JOIN pg_publication_tables published USING (pubname)
              JOIN pg_namespace n ON nspname = schemaname JOIN relations ON relname = tablename AND relnamespace = n.oid
              WHERE coalesce(to_jsonb(published) -> 'attnames' ?| $2::text[], true)
              UNION
              SELECT 'pg_proc'::regclass, p.oid, 0 FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
              WHERE nspname NOT IN ('pg_catalog', 'information_schema')
                AND prosrc ~* (SELECT pattern FROM words WHERE is_column)
                AND (prosrc ~* (SELECT pattern FROM words WHERE NOT is_column)
                     OR p.oid IN (SELECT tgfoid FROM pg_trigger JOIN family ON tgrelid = id)
                     OR p.proargtypes::oid[] && ARRAY(SELECT reltype FROM relations))
              UNION
              SELECT classid::regclass, objid, objsubid FROM readers JOIN pg_rewrite r ON class = r.tableoid AND id = r.oid
              JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = ev_class
              WHERE rulename = '_RETURN' AND deptype = 'n'),
            """;

    /**
     * Names the readers. It leaves out what a partition only inherits from its parent. It also leaves out what the
     * change cannot affect: a plain index, the column's own default or sequence, a check that at least one of the keys
     * {@code $3} is set, and a foreign key on a cleared column alone. A foreign key that rewrites a filled column does
     * count, because the guard would undo its work.
     */
    private static final String NAMED = """
            named (relation, name, kind) AS (
              SELECT ev_class, nullif(rulename::text, '_RETURN'),
                     CASE WHEN rulename <> '_RETURN' THEN 'rule' WHEN relkind = 'm' THEN 'materialized_view' ELSE 'view' END
              FROM readers JOIN pg_rewrite r ON class = r.tableoid AND id = r.oid JOIN pg_class c ON c.oid = ev_class
              UNION
              SELECT NULL, CASE WHEN pg_function_is_visible(id) THEN '' ELSE nspname || '.' END || proname, 'function'
              FROM readers JOIN pg_proc p ON class = p.tableoid AND id = p.oid JOIN pg_namespace n ON n.oid = pronamespace
              WHERE proname !~ '^holdfast_[0-9]+_[0-9a-f]+_guard$'
              UNION
              SELECT conrelid, conname, CASE contype WHEN 'f' THEN 'foreign_key' ELSE 'constraint' END
              FROM readers JOIN pg_constraint c ON class = c.tableoid AND id = c.oid
              WHERE conparentid = 0 AND coninhcount = 0 AND CASE contype
                WHEN 'f' THEN EXISTS (SELECT FROM columns WHERE attrelid = confrelid AND attnum = ANY (confkey))
                  OR CASE WHEN $4 THEN cardinality(conkey) > 1 ELSE confdeltype IN ('n', 'd') OR confupdtype IN ('c', 'n', 'd') END
                WHEN 'c' THEN pg_get_constraintdef(id) !~ $5 OR NOT $3::text[] <@ ARRAY(
                  SELECT attname::text FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey))
                ELSE true END
              UNION
              SELECT id, NULL, 'index'
              FROM readers JOIN pg_class c ON class = c.tableoid AND id = c.oid JOIN pg_index ON indexrelid = id
              WHERE (indisunique OR indexprs IS NOT NULL OR indpred IS NOT NULL)
                AND NOT relispartition AND relname !~ '^holdfast_[0-9]+_[0-9a-f]+_todo_'
              UNION
              SELECT attrelid, attname, 'generated_column'
              FROM readers LEFT JOIN pg_attrdef d ON class = d.tableoid AND id = d.oid
              JOIN pg_attribute ON attrelid = coalesce(adrelid, id) AND attnum = coalesce(adnum, part)
              WHERE class IN ('pg_attrdef'::regclass, 'pg_class'::regclass) AND attgenerated <> '' AND attinhcount = 0
              UNION
              SELECT tgrelid, tgname, 'trigger' FROM readers JOIN pg_trigger t ON class = t.tableoid AND id = t.oid
              WHERE tgparentid = 0 AND NOT tgisinternal AND tgname !~ '^zz_holdfast_[0-9]+_[0-9a-f]+_guard$'
              UNION
              SELECT polrelid, polname, 'policy' FROM readers JOIN pg_policy p ON class = p.tableoid AND id = p.oid
              UNION
              SELECT stxrelid, stxname, 'statistics' FROM readers JOIN pg_statistic_ext s ON class = s.tableoid AND id = s.oid
              UNION
              SELECT NULL, pubname, 'publication'
              FROM readers LEFT JOIN pg_publication_rel r ON class = r.tableoid AND id = r.oid
              JOIN pg_publication p ON p.oid = prpubid OR class = p.tableoid AND id = p.oid
              UNION
              SELECT NULL, identity, replace(type, ' ', '_') FROM readers, pg_identify_object(class, id, part)
              WHERE class <> ALL ('{pg_rewrite, pg_proc, pg_constraint, pg_class, pg_attrdef, pg_trigger, pg_policy,
                                    pg_statistic_ext, pg_publication, pg_publication_rel}'::regclass[]))
            """;

    private static final String FIND = SUBJECT + READERS + NAMED + """
            SELECT label, kind, count(*) OVER () AS total, count(*) FILTER (WHERE NOT acknowledged) OVER () AS open
            FROM named LEFT JOIN pg_class c ON c.oid = relation LEFT JOIN pg_namespace n ON n.oid = relnamespace,
              concat_ws('.', CASE WHEN NOT pg_table_is_visible(relation) THEN nspname END, relname, name) label,
              LATERAL (SELECT lower(label COLLATE "C") IN (
                SELECT lower(given COLLATE "C") FROM unnest($6::text[]) given) AS acknowledged) a
            WHERE $4 OR kind IN ('foreign_key', 'policy')
            ORDER BY acknowledged, label COLLATE "C", kind LIMIT
            """ + MAX_LISTED;

    /**
     * If a column is cleared, everything that reads it is a dependent. If a column is filled, only foreign keys and
     * policies are, since they act on other rows or refuse writes.
     *
     * @param keys the sharding keys if the migration clears the changed columns, and otherwise empty
     */
    public static Uni<DependentList> find(
            TargetSession session, Table table, List<Column> changed, List<Column> keys, List<String> acknowledged) {
        Long[] tableIds = table.ownAndLeafIds();
        String[] changedNames = Sql.texts(changed, Column::name);
        String[] keyNames = Sql.texts(keys, Column::name);
        String[] given = Sql.texts(acknowledged, String::strip);
        return session.list(FIND, row -> row, tableIds, changedNames, keyNames, !keys.isEmpty(), AT_LEAST_ONE, given)
                .map(DependentList::read);
    }

    private static DependentList read(List<Row> rows) {
        List<Dependent> listed = rows.stream()
                .map(row -> new Dependent(row.getString("label"), row.getString("kind")))
                .toList();
        long total = rows.isEmpty() ? 0 : rows.get(0).getLong("total");
        long open = rows.isEmpty() ? 0 : rows.get(0).getLong("open");
        return new DependentList(listed, total, open);
    }

    public List<Dependent> unacknowledged() {
        return listed.stream().limit(unacknowledgedTotal).toList();
    }
}
