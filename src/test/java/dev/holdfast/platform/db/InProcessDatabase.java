package dev.holdfast.platform.db;

import dev.holdfast.platform.config.Settings;
import io.vertx.core.Vertx;
import org.flywaydb.core.Flyway;

/** Opens a node's {@link Database} in the test's own JVM, with the real schema and the real pools. */
public final class InProcessDatabase {
    private InProcessDatabase() {}

    /** Migrates the schema and opens the pools, which close with {@code vertx}. */
    public static Database open(Vertx vertx, Settings settings) {
        PostgresUrl url = new PostgresUrl(settings.databaseUrl());
        Flyway.configure()
                .dataSource(url.jdbc(), url.user(), url.password().reveal())
                .load()
                .migrate();
        return new Database(vertx, new DatabaseConnections(vertx, settings));
    }
}
