package dev.holdfast.app.startup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.app.move.DatabaseMove;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** The program's arguments. They are read before anything is started or written. */
final class CommandLine {
    static final String STORES = "stores";
    static final String MOVE = "move-database";

    private static final int EXIT_BAD_USAGE = 2;
    private static final List<String> KNOWN =
            List.of(STORES, MOVE, DatabaseMove.LEAVE_OTHERS, "-h", "--help", "--version");
    private static final String USAGE = """
            Usage: holdfast [stores | move-database [--leave-others] | --help | --version]

            Runs one node of Holdfast, a replicated Git repository store, in the foreground.

              stores           run only the embedded PostgreSQL and Redis, for several nodes to share
              move-database    move a stopped node's embedded database to the empty one at HOLDFAST_DATABASE_URL
              --leave-others   with move-database: go on although tables or other objects of your own stay behind
              -h, --help       print this text
              --version        print the version

            Settings are environment variables. docs/settings.md has them all.

              HOLDFAST_DATA_DIR       where repositories are kept (./data)
              HOLDFAST_DATABASE_URL   PostgreSQL; without it, the JVM package runs its own
              HOLDFAST_REDIS_URL      Redis; likewise
              QUARKUS_HTTP_HOST       the address of the API, Git and the console (127.0.0.1)
              QUARKUS_HTTP_PORT       their port (8080)
            """;

    private CommandLine() {}

    /** Returns only if the arguments ask to run a node, the stores or a move. Any other arguments are answered here, and the process ends. */
    static void exitUnlessStarting(List<String> arguments) {
        for (String argument : arguments) {
            if (!KNOWN.contains(argument)) {
                // Only the argument's name is repeated, because its value may be a secret.
                refuse("does not know the argument " + argument.replaceFirst("(?s)[^a-zA-Z-].*", "..."));
            }
        }
        if (arguments.contains("--help") || arguments.contains("-h")) {
            System.out.print(USAGE);
            System.exit(0);
        }
        if (arguments.contains("--version")) {
            System.out.println("holdfast " + version());
            System.exit(0);
        }
        int options = arguments.contains(DatabaseMove.LEAVE_OTHERS) ? 1 : 0;
        if (options > 0 && !arguments.contains(MOVE)) {
            refuse("takes " + DatabaseMove.LEAVE_OTHERS + " only with " + MOVE);
        }
        if (arguments.size() - options > 1) {
            refuse("takes at most one command");
        }
    }

    private static void refuse(String complaint) {
        System.err.print("Holdfast " + complaint + "\n\n" + USAGE);
        System.exit(EXIT_BAD_USAGE);
    }

    /** Reads the version from a file that Maven writes. Quarkus knows the version too, but only once it has started. */
    private static String version() {
        try (InputStream file = requireNonNull(CommandLine.class.getResourceAsStream("/holdfast-version.txt"))) {
            return new String(file.readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
