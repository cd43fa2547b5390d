package dev.holdfast.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The switch that {@code bin/test-production} sets. The servers are then the system's own PostgreSQL and Redis. A node reaches PostgreSQL
 * through {@link PgBouncer}, logs in to both stores as a user with few rights, and has a {@link LoadBalancer} in front of it. Their
 * configuration is read from the manual, so a fault in the manual fails the tests.
 */
public final class Production {
    static final String PROPERTY = "holdfast.production";

    public static final boolean ENABLED = Boolean.getBoolean(PROPERTY);

    private Production() {}

    /** A program of the system's PostgreSQL, such as {@code pg_dump}. */
    public static Path postgresProgram(String name) {
        return Path.of(System.getProperty("holdfast.postgres-bin"), name);
    }

    /** A directory that looks as if the embedded stores had been unpacked there, but links to the system's programs. */
    static Path programs() {
        Path programs = Leftovers.directory("programs");
        Unchecked.run(() -> {
            Files.createSymbolicLink(
                    Files.createDirectory(programs.resolve("postgresql-17")).resolve("bin"),
                    postgresProgram("postgres").getParent());
            Files.createSymbolicLink(
                    programs.resolve("redis-server"), Path.of(System.getProperty("holdfast.redis-server")));
        });
        return programs;
    }

    /** The one block of code in this language that a page of the manual has. */
    static String fromManual(String page, String language) {
        List<String> blocks = Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
                .matcher(Unchecked.get(() -> Files.readString(Path.of("docs", page))))
                .results()
                .map(block -> block.group(1))
                .toList();
        assertThat(blocks).as("blocks of %s in docs/%s", language, page).hasSize(1);
        return blocks.get(0);
    }
}
