package dev.holdfast.feature.migrations.postgres;

import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Reads from a database's catalog how types are compared and converted. */
public final class Types {
    /** Finds the default B-tree operator class as PostgreSQL does: the type's own, or else that of a binary twin. */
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
     * Without a cast function, a value becomes text through its output function. Those named here follow
     * {@code extra_float_digits}, {@code bytea_output} or {@code IntervalStyle}, whatever the catalog says of them.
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

    /** {@code $1} and {@code $2} are the parent's and the child's operand, and {@code $3} is the child's base type. */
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

    private final Session session;

    Types(Session session) {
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
        return source == target
                ? Uni.createFrom().item(false)
                : session.one(DEPENDS_ON_SESSION, row -> row.getBoolean(0), source, target);
    }

    /**
     * The equality of a parent's column, on the left, and a child's. It is the same in every session, and keeps apart
     * what the parent's own equality keeps apart. Empty if there is none such.
     */
    public Uni<Optional<Equality>> equality(BaseType parent, BaseType child) {
        BaseType.Operators left = parent.operators();
        BaseType.Operators right = child.operators();
        if (left.operandId() == right.operandId()) {
            return Uni.createFrom().item(Optional.of(Equality.of(parent)));
        }
        return session.one(
                ACROSS_TYPES,
                row -> acrossTypes(row, parent, child),
                left.operandId(),
                right.operandId(),
                child.id(),
                left.family());
    }

    private static Optional<Equality> acrossTypes(Row row, BaseType parent, BaseType child) {
        String operator = row.getString("operator");
        if (operator != null) {
            return Optional.of(new Equality(
                            parent.operators().operand(),
                            operator,
                            child.operators().operand()))
                    .filter(equality -> row.getBoolean("immutable"));
        }
        if (row.getBoolean("parent_widens")) {
            return Optional.of(Equality.of(child));
        }
        return row.getBoolean("child_converts") ? Optional.of(Equality.of(parent)) : Optional.empty();
    }

    private static BaseType read(Row row) {
        return new BaseType(
                row.getLong("base"),
                row.getString("name"),
                row.getLong("scalar"),
                new BaseType.Operators(
                        row.getLong("family"),
                        row.getLong("operand_id"),
                        row.getString("operand"),
                        row.getString("equal"),
                        row.getString("greater")));
    }
}
