package dev.holdfast.platform.db;

import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.platform.config.Settings;
import io.vertx.core.Vertx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.Comparator;
import java.util.stream.Stream;
import org.flywaydb.core.api.MigrationVersion;

/** Opens a node's {@link Database} in the test's own JVM, with the real schema and the real pools. */
public final class InProcessDatabase {
    private static final Path MIGRATIONS = Path.of("src/main/resources/db/migration");

    /** A database draws no IDs until a node has checked and sealed it. This is the seal that a new database gets at a node's start. */
    private static final String SEAL = """
            UPDATE id_epoch SET epoch = epoch + 1, checked_at = now();
            INSERT INTO id_seal (file, written_by, server_started_at)
            VALUES (pg_relation_filepath('id_seal'), pg_current_xact_id()::xid, pg_postmaster_start_time())""";

    private InProcessDatabase() {}

    /** Creates the schema in an empty database, and opens the pools, which close with {@code vertx}. */
    public static Database open(Vertx vertx, Settings settings) {
        // The scripts are run directly, because Flyway's PostgreSQL plugin is on the class path only when Quarkus adds
        // it.
        Unchecked.run(() -> {
            try (Stream<Path> scripts = Files.list(MIGRATIONS);
                    Connection connection =
                            Stores.connect(settings.databaseUrl().reveal());
                    Statement statement = connection.createStatement()) {
                // Flyway gives each script a transaction, which LOCK TABLE needs.
                connection.setAutoCommit(false);
                for (Path script : scripts.sorted(Comparator.comparing(InProcessDatabase::version))
                        .toList()) {
                    statement.execute(Files.readString(script));
                    connection.commit();
                }
                statement.execute(SEAL);
                connection.commit();
            }
        });
        return new Database(vertx, new DatabaseConnections(vertx, settings), () -> "");
    }

    private static MigrationVersion version(Path script) {
        return MigrationVersion.fromVersion(script.getFileName().toString().replaceAll("^V|__.*", ""));
    }
}
