package dev.holdfast.app.move;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;

/**
 * Creates the source's schema on the target, by running the Flyway scripts that the source has run. Unlike a dump's statements, those suit
 * every PostgreSQL that Holdfast supports. Flyway itself will not do, because it commits after each script.
 */
final class SchemaReplay {
    /** The table that Flyway would create. Its rows are copied like any others, so a node's Flyway goes on from there. */
    private static final String HISTORY = """
            CREATE TABLE flyway_schema_history (
              installed_rank integer NOT NULL CONSTRAINT flyway_schema_history_pk PRIMARY KEY,
              version        varchar(50),
              description    varchar(200) NOT NULL,
              type           varchar(20) NOT NULL,
              script         varchar(1000) NOT NULL,
              checksum       integer,
              installed_by   varchar(100) NOT NULL,
              installed_on   timestamp NOT NULL DEFAULT now(),
              execution_time integer NOT NULL,
              success        boolean NOT NULL);
            CREATE INDEX flyway_schema_history_s_idx ON flyway_schema_history (success)""";

    private SchemaReplay() {}

    static void run(MoveSession source, MoveSession target) throws SQLException, IOException {
        if (source.column("SELECT 1 WHERE to_regclass('flyway_schema_history') IS NOT NULL")
                .isEmpty()) {
            throw new MoveRefusal("No node has used the embedded database, so there is nothing to move.");
        }
        target.execute(HISTORY);
        for (String script : source.column(
                "SELECT script FROM flyway_schema_history WHERE success AND type = 'SQL' ORDER BY installed_rank")) {
            target.execute(text(script.substring(script.lastIndexOf('/') + 1)));
        }
    }

    private static String text(String name) throws IOException {
        try (InputStream script = SchemaReplay.class.getResourceAsStream("/db/migration/" + name)) {
            if (script == null) {
                throw new MoveRefusal("A newer Holdfast has migrated the embedded database, with " + name
                        + ". Use that version to move it.");
            }
            return new String(script.readAllBytes(), UTF_8);
        }
    }
}
