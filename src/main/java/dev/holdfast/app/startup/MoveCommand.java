package dev.holdfast.app.startup;

import dev.holdfast.app.move.DatabaseMove;
import dev.holdfast.app.move.MoveMarker;
import dev.holdfast.app.move.MoveRefusal;
import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.Environment;
import dev.holdfast.platform.config.OperatorSettings;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.PostgresUrl;
import java.io.IOException;
import java.sql.SQLException;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** {@code holdfast move-database}. The target is the node's own setting, so that its password is on no command line. */
final class MoveCommand {
    private static final int EXIT_FAILED = 1;
    private static final int EXIT_REFUSED = 2;

    private static final String NEXT_STEP = """
            The database has moved. Next, start the node on the same data directory, with HOLDFAST_DATABASE_URL as it is now.
            It will no longer start without that setting. To add nodes, see docs/cluster.md.
            The node will log that IDs skip ahead, as after a restore. Nothing was lost, and cursors stay valid.
            """;

    private MoveCommand() {}

    /** Returns the exit status. {@code startup} then still holds the data directory and the embedded PostgreSQL. */
    static int run(Startup startup, Environment env, boolean leaveOthers) {
        try {
            OperatorSettings settings = OperatorSettings.from(env);
            Secret target = settings.databaseUrl()
                    .orElseThrow(() -> new BadSetting(
                            OperatorSettings.DATABASE_URL, "must be set to the empty database that it is to move to."));
            Secret source = startup.prepareMove(settings);
            if (new PostgresUrl(target).address().equals(new PostgresUrl(source).address())) {
                throw new BadSetting(
                        OperatorSettings.DATABASE_URL,
                        "names the embedded PostgreSQL itself. Set it to the new database.");
            }
            PostgresCheck.run(target).ifPresent(System.err::println);
            new DatabaseMove(source, target, new MoveMarker(settings.dataDir()), System.out::println).run(leaveOthers);
            System.out.print(NEXT_STEP);
            return 0;
        } catch (BadSetting | MoveRefusal refusal) {
            System.err.println("Holdfast cannot move its database: " + refusal.getMessage());
            return EXIT_REFUSED;
        } catch (SQLException | IOException failure) {
            System.err.println("Holdfast failed to move its database (" + reason(failure)
                    + "). The embedded database is unchanged. Mend the cause, and run move-database again.");
            return EXIT_FAILED;
        }
    }

    /** Leaves out the details of a server's error, because they quote rows, and rows hold secrets. */
    private static String reason(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            ServerErrorMessage error = cause instanceof PSQLException sql ? sql.getServerErrorMessage() : null;
            if (error != null) {
                return String.valueOf(error.getMessage());
            }
        }
        return failure instanceof SQLException ? String.valueOf(failure.getMessage()) : failure.toString();
    }
}
