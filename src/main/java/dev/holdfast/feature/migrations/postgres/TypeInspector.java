package dev.holdfast.feature.migrations.postgres;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.migrations.postgres.BaseType.Operators;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Reads from a target database's catalog how types are compared and converted. */
public final class TypeInspector {
    /**
     * Finds each type's default B-tree operator class as PostgreSQL does. That is the type's own class, or else the
     * class of a binary-compatible type.
     */
    private static final String OF_TABLE = """
            WITH RECURSIVE layer (declared, id, depth, in_array) AS (
              SELECT DISTINCT atttypid, atttypid, 0, false FROM pg_attribute
              WHERE attrelid = $1::bigint::oid AND attnum > 0 AND NOT attisdropped
              UNION ALL
              SELECT declared, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, depth + 1, in_array OR typtype <> 'd'
              FROM layer JOIN pg_type ON oid = id
              WHERE typtype = 'd' OR typsubscript = 'pg_catalog.array_subscript_handler'::regproc),
            unwrapped AS (
              SELECT declared, (array_agg(id ORDER BY depth DESC) FILTER (WHERE NOT in_array))[1] AS base,
                     (array_agg(id ORDER BY depth DESC))[1] AS scalar
              FROM layer GROUP BY declared)
            SELECT declared::bigint, base::bigint, scalar::bigint, coalesce(opcfamily, 0)::bigint AS family,
                   format('%s.%I', b.typnamespace::regnamespace, b.typname) AS name,
                   operand.oid::bigint AS operand_id,
                   format('%s.%I', operand.typnamespace::regnamespace, operand.typname) AS operand,
                   coalesce(equal, 'OPERATOR(pg_catalog.=)') AS equal, coalesce(greater, 'OPERATOR(pg_catalog.>)') AS greater
            FROM unwrapped JOIN pg_type b ON b.oid = base
            LEFT JOIN LATERAL (
              SELECT opcfamily, opcintype FROM pg_opclass JOIN pg_am am ON am.oid = opcmethod JOIN pg_type t ON t.oid = opcintype
              WHERE amname = 'btree' AND opcdefault AND (opcintype = base OR opcintype IN (
                SELECT casttarget FROM pg_cast WHERE castsource = base AND castmethod = 'b' AND castcontext = 'i'))
              ORDER BY opcintype = base DESC, typispreferred DESC LIMIT 1) class ON true
            JOIN pg_type operand ON operand.oid = coalesce(opcintype, base)
            CROSS JOIN LATERAL (
              SELECT min(sql) FILTER (WHERE amopstrategy = 3) AS equal, min(sql) FILTER (WHERE amopstrategy = 5) AS greater
              FROM pg_amop JOIN pg_operator o ON o.oid = amopopr, format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) sql
              WHERE amopfamily = opcfamily AND amoplefttype = opcintype AND amoprighttype = opcintype) operators
            """;

    /**
     * Without a cast function, a value becomes text through its type's output function. The output functions named here
     * obey {@code extra_float_digits}, {@code bytea_output} or {@code IntervalStyle}, even where the catalog calls them
     * immutable.
     */
    private static final String DEPENDS_ON_SESSION = """
            SELECT EXISTS (
              SELECT FROM pg_proc
              WHERE oid = coalesce(
                  (SELECT castfunc FROM pg_cast
                   WHERE castsource = $1::bigint::oid AND casttarget = $2::bigint::oid AND castmethod <> 'i'),
                  (SELECT typoutput::oid FROM pg_type WHERE oid = $1::bigint::oid
                     AND (SELECT typcategory = 'S' FROM pg_type WHERE oid = $2::bigint::oid)))
                AND (provolatile <> 'i' AND proname <> 'enum_out'
                     OR proname ~ '^(float[48]|bytea|(interval|point|line|lseg|box|path|poly|circle|cube)_)out$'))
            """;

    /**
     * {@code $1} and {@code $2} are the operand types of the parent and the child, {@code $3} is the child's base type,
     * and {@code $4} is the parent's operator family.
     */
    private static final String ACROSS_TYPES = """
            WITH implicit AS (
              SELECT castsource::bigint AS source, casttarget::bigint AS target FROM pg_cast
              WHERE castcontext = 'i' AND NOT EXISTS (SELECT FROM pg_proc WHERE oid = castfunc AND provolatile <> 'i'))
            SELECT operator, provolatile = 'i' AS immutable,
                   EXISTS (SELECT FROM implicit WHERE source = $1 AND target = $3
                           AND target::oid IN ('pg_catalog.text'::regtype, 'pg_catalog.numeric'::regtype)) AS parent_widens,
                   EXISTS (SELECT FROM implicit WHERE source = $3 AND target = $1
                             AND target::oid NOT IN ('pg_catalog.float4'::regtype, 'pg_catalog.float8'::regtype)) AS child_converts
            FROM (SELECT) always LEFT JOIN (
              SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) AS operator, provolatile
              FROM pg_amop JOIN pg_operator o ON o.oid = amopopr JOIN pg_proc p ON p.oid = oprcode
              WHERE amopfamily = $4::bigint::oid AND amopstrategy = 3
                AND amoplefttype = $1::bigint::oid AND amoprighttype = $2::bigint::oid) mixed ON true
            """;

    private final TargetSession session;

    public TypeInspector(TargetSession session) {
        this.session = session;
    }

    /** The base type of each type that the table's columns are declared with. */
    Uni<Map<Long, BaseType>> ofTable(long id) {
        return session.list(OF_TABLE, row -> Map.entry(row.getLong("declared"), read(row)), id)
                .map(all -> all.stream().collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    /** Whether two sessions could get different values from assigning one type to the other. */
    public Uni<Boolean> conversionDependsOnSession(BaseType from, BaseType to) {
        boolean byElement = from.isArray() && to.isArray();
        long source = byElement ? from.scalarId() : from.id();
        long target = byElement ? to.scalarId() : to.id();
        return source == target ? just(false) : session.isTrue(DEPENDS_ON_SESSION, source, target);
    }

    /**
     * Finds an operator that compares a parent's column, on the left, with a child's column. It must give the same
     * answer in every session, and must distinguish all values that the parent's own equality distinguishes. The result
     * is empty if there is no such operator.
     */
    public Uni<Optional<EqualityOperator>> equality(BaseType parent, BaseType child) {
        Operators left = parent.operators();
        Operators right = child.operators();
        if (left.operandId() == right.operandId()) {
            return just(Optional.of(EqualityOperator.of(parent)));
        }
        Object[] arguments = {left.operandId(), right.operandId(), child.id(), left.family()};
        return session.one(ACROSS_TYPES, row -> acrossTypes(row, parent, child), arguments);
    }

    private static Optional<EqualityOperator> acrossTypes(Row row, BaseType parent, BaseType child) {
        String operator = row.getString("operator");
        if (operator != null) {
            EqualityOperator mixed = new EqualityOperator(
                    parent.operators().operand(), operator, child.operators().operand());
            return row.getBoolean("immutable") ? Optional.of(mixed) : Optional.empty();
        }
        if (row.getBoolean("parent_widens")) {
            return Optional.of(EqualityOperator.of(child));
        }
        return row.getBoolean("child_converts") ? Optional.of(EqualityOperator.of(parent)) : Optional.empty();
    }

    private static BaseType read(Row row) {
        Operators operators = new Operators(
                row.getLong("family"),
                row.getLong("operand_id"),
                row.getString("operand"),
                row.getString("equal"),
                row.getString("greater"));
        return new BaseType(row.getLong("base"), row.getString("name"), row.getLong("scalar"), operators);
    }
}
