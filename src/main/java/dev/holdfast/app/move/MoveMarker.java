package dev.holdfast.app.move;

import dev.holdfast.app.embedded.PrivateFiles;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.OperatorSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The file in a data directory that keeps a node from starting on an embedded database that has moved. It is written as
 * {@code database-moving} before the target commits, and renamed to {@code database-moved} afterwards. So at no time can both databases be
 * used. It lies outside {@code stores/}, which the operator may delete.
 */
public final class MoveMarker {
    private final Path moving;
    private final Path moved;

    public MoveMarker(Path dataDir) {
        this.moving = dataDir.resolve("database-moving");
        this.moved = dataDir.resolve("database-moved");
    }

    /** Whether the embedded database has moved, or may have. */
    public boolean exists() {
        return isUnconfirmed() || Files.exists(moved);
    }

    /**
     * Stops the start of a node that would use the embedded database after it has moved. While a move is unconfirmed, a node may use neither
     * database: once the target has taken writes, nobody could tell it from a wrong one, and a second move would bring back the old state.
     */
    public void requireStartAllowed(boolean onEmbeddedDatabase) {
        if (onEmbeddedDatabase && Files.exists(moved)) {
            throw new BadSetting(
                    OperatorSettings.DATABASE_URL,
                    "is unset, but this node's embedded database has moved to " + destination(moved) + ", as " + moved
                            + " records. Set it to that database.");
        }
        if (isUnconfirmed()) {
            throw new BadSetting(
                    OperatorSettings.DATA_DIR,
                    "has an embedded database whose move to " + destination(moving) + " was cut short, as " + moving
                            + " records. Run move-database again.");
        }
    }

    /** Refuses a second move, which would copy data that the first target has since left behind. */
    public void requireNotMoved() {
        if (Files.exists(moved)) {
            throw new MoveRefusal("It has already moved to " + destination(moved) + ", as " + moved
                    + " records. Start the node on that database.");
        }
    }

    /** Whether an earlier move may have committed, and did not learn of it. */
    boolean isUnconfirmed() {
        return Files.exists(moving);
    }

    void begin(String destination) throws IOException {
        PrivateFiles.write(moving, destination + "\n");
    }

    void confirm() throws IOException {
        DurableFiles.move(moving, moved);
    }

    private static String destination(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException e) {
            return "another server";
        }
    }
}
