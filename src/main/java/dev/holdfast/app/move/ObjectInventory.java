package dev.holdfast.app.move;

import java.sql.SQLException;
import java.util.List;

/** Lists what a database holds, in words that depend neither on PostgreSQL's version or language nor on the name of Holdfast's schema. */
final class ObjectInventory {
    /**
     * Nearly every object depends on another, so it is in pg_depend. The other catalogs hold the kinds that need not. IDs from 16384 on
     * were given after initdb. An object that is part of another, such as a table's row type or an extension's function, is left out.
     */
    private static final String OBJECTS = """
            WITH object (class, id, part) AS (
              SELECT classid, objid, 0 FROM pg_depend
              UNION SELECT tableoid, oid, 0 FROM pg_namespace WHERE nspname !~ '^pg_'
              UNION SELECT tableoid, oid, 0 FROM pg_extension
              UNION SELECT tableoid, oid, 0 FROM pg_publication
              UNION SELECT tableoid, oid, 0 FROM pg_foreign_data_wrapper
              UNION SELECT 'pg_class'::regclass::oid, attrelid, attnum FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
                    WHERE relkind IN ('r', 'p') AND attnum > 0 AND NOT attisdropped)
            SELECT type || ' ' || array_to_string(CASE WHEN object_names[1] = current_schema() AND cardinality(object_names) > 1
                                                       THEN object_names[2:] ELSE object_names END, '.')
                        || CASE WHEN object_args <> '{}' THEN '(' || array_to_string(object_args, ', ') || ')' ELSE '' END
            FROM (SELECT * FROM object
                  WHERE id >= 16384
                    AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, objsubid) = (class, id, 0) AND deptype IN ('i', 'e'))
                 ) AS own,
                 pg_identify_object_as_address(class, id, part)
            WHERE object_names[1] !~ '^pg_(toast|temp)'
            ORDER BY type NOT IN ('schema', 'table', 'extension'), 1""";

    private static final String ON_SERVER = """
            SELECT 'database ' || datname FROM pg_database WHERE datname NOT IN (current_database(), 'postgres', 'template0', 'template1')
            UNION ALL SELECT 'role ' || rolname FROM pg_roles WHERE oid >= 16384 AND rolname <> current_user
            UNION ALL SELECT 'subscription ' || subname FROM pg_subscription
            UNION ALL SELECT 'large object ' || oid FROM pg_largeobject_metadata""";

    /** Providers put extensions into new databases, so those do not count. */
    private static final String IN_SCHEMA = """
            SELECT pg_describe_object(classid, objid, 0) FROM pg_depend object
            WHERE refclassid = 'pg_namespace'::regclass AND refobjid = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
              AND classid IN ('pg_class'::regclass, 'pg_proc'::regclass, 'pg_type'::regclass)
              AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = (object.classid, object.objid) AND deptype IN ('i', 'e'))
            ORDER BY classid <> 'pg_class'::regclass, 1""";

    private ObjectInventory() {}

    /** The objects of all schemas, such as {@code table pins} and {@code table column pins.sha}. Schemas and tables come first. */
    static List<String> ofDatabase(MoveSession session) throws SQLException {
        return session.column(OBJECTS);
    }

    /** What an embedded server can hold besides. Holdfast makes none of it. It takes a superuser to ask. */
    static List<String> outsideSchemas(MoveSession session) throws SQLException {
        return session.column(ON_SERVER);
    }

    /** The tables, views, sequences, functions and types in the schema that Holdfast would use. */
    static List<String> ofSchema(MoveSession session) throws SQLException {
        return session.column(IN_SCHEMA);
    }
}
