package dev.holdfast.feature.migrations.postgres;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads tables from a target database's catalog. Every name in a migration's statements comes from here, never from the
 * request.
 */
public final class TableInspector {
    /** The name as it is stored is tried before the name as SQL would fold it. So {@code app.Users} needs no quotes. */
    private static final String BY_STORED_NAME = """
            SELECT c.oid::bigint AS id FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relkind IN ('r', 'p')
              AND (n.nspname || '.' || c.relname = $1 OR (c.relname::text = $1 AND pg_table_is_visible(c.oid)))
            ORDER BY c.oid
            """;

    private static final String BY_SQL_NAME =
            "SELECT oid::bigint AS id FROM pg_class WHERE oid = to_regclass($1) AND relkind IN ('r', 'p')";

    private static final String TABLE = """
            SELECT n.nspname::text AS schema, c.relname::text AS name, format('%I.%I', rn.nspname, r.relname) AS root,
                   coalesce((SELECT conkey::int[] FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'), '{}') AS key
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            JOIN pg_class r ON r.oid = coalesce(pg_partition_root(c.oid), c.oid)
            JOIN pg_namespace rn ON rn.oid = r.relnamespace
            WHERE c.oid = $1::bigint::oid
            """;

    /** Selects the table and all of its partitions. Unlike {@code pg_partition_tree}, this takes no locks. */
    private static final String TREE = """
            WITH RECURSIVE tree (id) AS (
              SELECT $1::bigint::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = id)
            """;

    /**
     * PostgreSQL records each column of a partition key as an internal dependency of its table, even a column inside an
     * expression.
     */
    private static final String COLUMNS = TREE + """
            , ancestors (id) AS (
              SELECT $1::bigint::oid UNION SELECT inhparent FROM pg_inherits JOIN ancestors ON inhrelid = id),
            partitioning AS (
              SELECT attname FROM (TABLE tree UNION TABLE ancestors) family JOIN pg_partitioned_table ON partrelid = id
              JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = id AND refobjid = id AND deptype = 'i'
              JOIN pg_attribute ON attrelid = id AND attnum = objsubid)
            SELECT attname::text AS name, attnum::int AS number, format_type(atttypid, atttypmod) AS type,
                   atttypid::bigint AS type_id, attgenerated <> '' AS generated,
                   collnamespace::regnamespace::text || '.' || quote_ident(collname) AS collation_name, collisdeterministic,
                   attname IN (SELECT attname FROM pg_attribute JOIN tree ON attrelid = id WHERE attnotnull) AS not_null,
                   attname IN (TABLE partitioning) AS partitioning
            FROM pg_attribute LEFT JOIN pg_collation c ON c.oid = attcollation
            WHERE attrelid = $1::bigint::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum
            """;

    private static final String LEAVES = TREE + """
            SELECT id::bigint, nspname::text AS schema, relname::text AS name
            FROM tree JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind = 'r' ORDER BY id
            """;

    private static final String OBSTACLES = TREE + """
            SELECT obstacle FROM tree JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace, LATERAL (SELECT CASE
              WHEN nspname IN ('pg_catalog', 'information_schema') THEN 'is part of the system catalog'
              WHEN NOT pg_has_role(relowner, 'USAGE') THEN format(
                'needs more rights: the role %I must own %I to add a trigger and an index', current_user, relname)
              WHEN NOT (has_schema_privilege(n.oid, 'CREATE') AND has_schema_privilege(n.oid, 'USAGE')) THEN format(
                'needs more rights: the role %I lacks the USAGE or CREATE privilege on the schema %I', current_user, nspname)
              WHEN NOT has_table_privilege(c.oid, 'TRIGGER') THEN format(
                'needs more rights: the role %I lacks the TRIGGER privilege on %I', current_user, relname)
              WHEN id <> $1::bigint::oid AND NOT relispartition THEN
                'has children by inheritance, which its primary key and triggers do not cover'
              END AS obstacle) found
            WHERE obstacle IS NOT NULL
            """;

    /**
     * Finds a unique index whose columns are all among the given ones. The index must compare each with the usual
     * equality of its type and collation.
     */
    private static final String UNIQUE = """
            SELECT EXISTS (
                SELECT FROM pg_index
                WHERE indrelid = $1::bigint::oid AND indisunique AND indisvalid AND indimmediate AND indpred IS NULL
                  AND indnkeyatts = (
                    SELECT count(DISTINCT place)
                    FROM unnest(indkey::int2[], indclass::oid[], indcollation::oid[]) WITH ORDINALITY k (number, class, collation_id, place)
                    JOIN unnest($2::int[], $3::bigint[]) given (number, family) USING (number)
                    JOIN pg_opclass c ON c.oid = class JOIN pg_attribute ON attrelid = indrelid AND attnum = number
                    WHERE (collation_id = attcollation OR (SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation))
                      AND (family = 0 AND opcdefault OR EXISTS (
                        SELECT FROM pg_amop own JOIN pg_amop usual USING (amopopr, amopstrategy)
                        WHERE amopstrategy = 3 AND own.amopfamily = opcfamily AND usual.amopfamily = family::oid))))
              AND NOT EXISTS (
                SELECT FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhparent = $1::bigint::oid AND NOT relispartition)
            """;

    /** Matches the definition of a check that at least one of its columns is set. */
    static final String AT_LEAST_ONE = "^CHECK [(][(]num_nonnulls[(][^()]*[)] (>= 1|> 0)[)][)]( NOT VALID)?$";

    private final TargetSession session;

    public TableInspector(TargetSession session) {
        this.session = session;
    }

    public TypeInspector types() {
        return new TypeInspector(session);
    }

    /** The table that the request's {@code field} names. It is refused unless the role sees all of its rows. */
    public Uni<Table> readable(String field, @Nullable String given) {
        String name = Input.line(field, given, 255);
        String unknown = name + " is not a table in this database";
        return session.list(BY_STORED_NAME, row -> row.getLong("id"), name)
                .chain(ids -> ids.isEmpty() ? bySqlName(name) : just(ids))
                .chain(ids -> ids.isEmpty() ? Input.invalid(field, unknown).uni() : describe(ids.get(0)))
                .call(table -> requireAllRows(field, table));
    }

    /** The table of that name. It is refused unless a migration can work on it. */
    public Uni<Table> migratable(@Nullable String name) {
        return readable("table", name).call(this::requireMigratable);
    }

    /** Whether a unique index keeps any two rows from being equal in all of these columns. */
    public Uni<Boolean> isUnique(Table table, Collection<Column> columns) {
        Long[] families = columns.stream()
                .map(column -> column.base().operators().family())
                .toArray(Long[]::new);
        return session.isTrue(UNIQUE, table.id(), numbers(columns), families);
    }

    /** The names of the check constraints which say only that at least one of these columns is set. */
    public Uni<List<String>> atLeastOneConstraints(Table table, Collection<Column> columns) {
        return session.list("""
                SELECT conname::text FROM pg_constraint
                WHERE conrelid = $1::bigint::oid AND contype = 'c' AND coninhcount = 0
                  AND conkey::int[] @> $2::int[] AND conkey::int[] <@ $2::int[]
                  AND pg_get_constraintdef(oid) ~ $3
                ORDER BY conname
                """, row -> row.getString(0), table.id(), numbers(columns), AT_LEAST_ONE);
    }

    private static Integer[] numbers(Collection<Column> columns) {
        return columns.stream().map(Column::number).toArray(Integer[]::new);
    }

    /** For text that cannot be a name, PostgreSQL before 16 raises an error. Later versions just find nothing. */
    private Uni<List<Long>> bySqlName(String name) {
        return session.list(BY_SQL_NAME, row -> row.getLong("id"), name)
                .onFailure(SqlErrorKind.ERROR::caused)
                .recoverWithItem(List.of());
    }

    private Uni<?> requireMigratable(Table table) {
        Uni<List<String>> obstacles = table.key().isEmpty()
                ? just(List.of("has no primary key, which batches need"))
                : session.list(OBSTACLES, row -> row.getString(0), table.id());
        return obstacles.chain(found ->
                failIf(!found.isEmpty(), () -> Input.invalid("table", table.name() + " " + found.get(0))));
    }

    private Uni<?> requireAllRows(String field, Table table) {
        String complaint = table.name() + " needs more rights: row security hides rows from the role";
        return session.isTrue("SELECT row_security_active($1::bigint::oid)", table.id())
                .chain(hidden -> failIf(hidden, () -> Input.invalid(field, complaint)));
    }

    private Uni<Table> describe(long id) {
        return session.list(COLUMNS, row -> row, id)
                .chain(rows -> types().ofTable(id)
                        .map(types ->
                                rows.stream().map(row -> column(row, types)).toList()))
                .chain(columns -> session.list(LEAVES, TableInspector::leaf, id)
                        .chain(leaves -> session.one(TABLE, row -> table(id, row, columns, leaves), id)));
    }

    private static Table table(long id, Row row, List<Column> columns, List<Table.Leaf> leaves) {
        List<Column> key = Stream.of(row.getArrayOfIntegers("key"))
                .flatMap(number -> columns.stream().filter(column -> column.number() == number))
                .toList();
        return new Table(
                id, row.getString("schema"), row.getString("name"), row.getString("root"), columns, key, leaves);
    }

    private static Table.Leaf leaf(Row row) {
        String schema = row.getString("schema");
        return new Table.Leaf(row.getLong("id"), schema, SqlText.name(schema, row.getString("name")));
    }

    private static Column column(Row row, Map<Long, BaseType> types) {
        BaseType base = types.get(row.getLong("type_id"));
        if (base == null) {
            throw ErrorCode.UNAVAILABLE.because("The table was altered while its columns were read. Try again.");
        }
        String collation = row.getString("collation_name");
        return new Column(
                row.getString("name"),
                row.getInteger("number"),
                row.getString("type"),
                base,
                collation == null ? null : new Column.Collation(collation, row.getBoolean("collisdeterministic")),
                row.getBoolean("not_null"),
                row.getBoolean("generated"),
                row.getBoolean("partitioning"));
    }
}
