package dev.holdfast.feature.recovery.ids;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Production;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Tool;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.util.UUID;

/** A real backup of stores that have a PostgreSQL server of their own. It can be restored any number of times. */
@FunctionalInterface
interface DatabaseBackup {
    void restore();

    /** A second database on the same server, which then takes the name of the first, as one loaded from a dump would. */
    static DatabaseBackup ofDatabase(Stores stores) {
        String live = stores.databaseName();
        String backup = copyOfDatabase(stores);
        return () -> administer(
                stores, "DROP DATABASE " + live + " WITH (FORCE)", "CREATE DATABASE " + live + " TEMPLATE " + backup);
    }

    /** A real dump. It is loaded into a new database, which then takes the name of the first. */
    static DatabaseBackup ofDump(Stores stores) {
        String live = stores.databaseName();
        String dump = Leftovers.directory("backup").resolve("dump").toString();
        run(program("pg_dump"), "--format=custom", "--file=" + dump, stores.databaseUrl());
        return () -> {
            administer(stores, "CREATE DATABASE loaded");
            run(
                    program("pg_restore"),
                    "--exit-on-error",
                    "--dbname=" + stores.databaseUrl().replace(live, "loaded"),
                    dump);
            administer(stores, "DROP DATABASE " + live + " WITH (FORCE)", "ALTER DATABASE loaded RENAME TO " + live);
        };
    }

    /** Gives the copy's name. */
    static String copyOfDatabase(Stores stores) {
        String live = stores.databaseName();
        String backup = "backup_" + UUID.randomUUID().toString().replace("-", "");
        administer(
                stores,
                "ALTER DATABASE " + live + " ALLOW_CONNECTIONS false",
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '" + live + "'",
                "CREATE DATABASE " + backup + " TEMPLATE " + live,
                "ALTER DATABASE " + live + " ALLOW_CONNECTIONS true");
        return backup;
    }

    /** The server's files as a snapshot, a base backup or a standby has them: it must recover from its log to use them. */
    static DatabaseBackup ofRunningServer(Stores stores) {
        Path data = dataDirectory(stores);
        ProcessHandle server = Unchecked.get(() -> ProcessHandle.of(Long.parseLong(
                        Files.readAllLines(data.resolve("postmaster.pid")).get(0)))
                .orElseThrow());
        run("sh", "-c", "kill -QUIT " + server.pid());
        await().until(() -> !server.isAlive());
        return ofFiles(stores, data);
    }

    /** The server's files after a clean shutdown. */
    static DatabaseBackup ofStoppedServer(Stores stores) {
        return ofFiles(stores, dataDirectory(stores));
    }

    /** Copies a directory as an operator would, and gives the step that puts the copy in its place. */
    static Runnable copy(Path directory) {
        String backup = Leftovers.directory("backup").resolve("copy").toString();
        run("cp", "-a", directory.toString(), backup);
        return () -> {
            run("rm", "-rf", directory.toString());
            run("cp", "-a", backup, directory.toString());
        };
    }

    private static DatabaseBackup ofFiles(Stores stores, Path data) {
        stores.postgres().stop();
        Runnable putBack = copy(data);
        stores.postgres().start();
        return () -> {
            stores.postgres().stop();
            putBack.run();
            stores.postgres().start();
        };
    }

    /** A program of the same version as the server. */
    private static String program(String name) {
        return Production.ENABLED ? Production.postgresProgram(name).toString() : new Tool(name + "-17").require();
    }

    private static Path dataDirectory(Stores stores) {
        return Path.of(stores.value(String.class, "SHOW data_directory"));
    }

    private static void administer(Stores stores, String... commands) {
        Unchecked.run(() -> {
            try (Connection connection =
                            Stores.connect(stores.databaseUrl().replace("/" + stores.databaseName(), "/holdfast"));
                    Statement statement = connection.createStatement()) {
                for (String command : commands) {
                    statement.execute(command);
                }
            }
        });
    }

    private static void run(String... command) {
        assertThat(Unchecked.<Integer>get(
                        () -> new ProcessBuilder(command).start().waitFor()))
                .as(String.join(" ", command))
                .isZero();
    }
}
