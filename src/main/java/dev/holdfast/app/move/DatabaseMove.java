package dev.holdfast.app.move;

import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.PostgresUrl;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Copies the embedded database to an empty one, in one transaction on each side:
 *
 * <ol>
 *   <li>Create the schema on the target. Whatever the source has beyond that schema is not Holdfast's, and stops the move.
 *   <li>Copy the rows and the sequences. Then read both sides again, and compare them.
 *   <li>Write the {@link MoveMarker}, commit, and confirm the marker.
 * </ol>
 *
 * <p>A failure before step 3 changes nothing. After a failure in step 3 the target is empty or whole, and the next run finds out which.
 *
 * <p>The copy of {@code id_seal} does not match its new table. So the first node treats the target as restored, and IDs skip ahead.
 */
public final class DatabaseMove {
    /** The argument with which the operator accepts that objects stay behind. */
    public static final String LEAVE_OTHERS = "--leave-others";

    private static final int MAX_NAMED = 20;

    private final Secret sourceUrl;
    private final PostgresUrl targetUrl;
    private final MoveMarker marker;
    private final Consumer<String> progress;

    /** The source must be an embedded PostgreSQL that takes no writes. */
    public DatabaseMove(Secret sourceUrl, Secret targetUrl, MoveMarker marker, Consumer<String> progress) {
        this.sourceUrl = sourceUrl;
        this.targetUrl = new PostgresUrl(targetUrl);
        this.marker = marker;
        this.progress = progress;
    }

    /** Moves the database, or throws a {@link MoveRefusal} with what the operator must change. */
    public void run(boolean leaveOthers) throws SQLException, IOException {
        try (MoveSession source = new MoveSession(new PostgresUrl(sourceUrl));
                MoveSession target = new MoveSession(targetUrl)) {
            String destination =
                    "the database " + target.column("SELECT current_database()").get(0) + " at " + targetUrl.address();
            List<String> present = ObjectInventory.ofSchema(target);
            if (present.isEmpty()) {
                progress.accept("Copying the embedded database to " + destination + "...");
                fill(source, target, leaveOthers);
            } else if (marker.isUnconfirmed() && isWholeCopy(source, target)) {
                progress.accept("The earlier move has arrived whole in " + destination + ".");
            } else {
                throw new MoveRefusal("The target, " + destination + ", is not empty. It has " + named(present)
                        + ". Give a new database, on which no node has been started.");
            }
            marker.begin(destination);
            target.commit();
            marker.confirm();
        }
    }

    private void fill(MoveSession source, MoveSession target, boolean leaveOthers) throws SQLException, IOException {
        List<String> others = others(source, createSchema(source, target));
        if (!others.isEmpty() && !leaveOthers) {
            throw new MoveRefusal("The embedded PostgreSQL holds objects that Holdfast did not make, and cannot move: "
                    + named(others) + ". Drop them, or add " + LEAVE_OTHERS
                    + " to leave them in the embedded PostgreSQL, where they can still be read.");
        }
        TableCopier copier = new TableCopier(source, target);
        long rows = copier.copy();
        Optional<String> difference = copier.firstDifference();
        if (difference.isPresent()) {
            throw new MoveRefusal("The copy of " + difference.get()
                    + " differs from the original, so it was discarded. Check what alters rows on the target.");
        }
        progress.accept("Copied " + rows + " rows. Every table and sequence equals its original.");
        if (!others.isEmpty()) {
            progress.accept("These stay in the embedded PostgreSQL: " + named(others) + ".");
        }
    }

    /** Returns the objects that it has made. */
    private static Set<String> createSchema(MoveSession source, MoveSession target) throws SQLException, IOException {
        List<String> before = ObjectInventory.ofDatabase(target);
        SchemaReplay.run(source, target);
        Set<String> made = new HashSet<>(ObjectInventory.ofDatabase(target));
        before.forEach(made::remove);
        return made;
    }

    /** What the source's server holds beyond Holdfast's own objects. */
    private List<String> others(MoveSession source, Set<String> own) throws SQLException {
        List<String> others = new ArrayList<>(ObjectInventory.outsideSchemas(source));
        // Every server has the database postgres, and tools connect to it unless they are told otherwise.
        Secret defaultDatabase = new Secret(sourceUrl.reveal().replaceFirst("/\\w+\\?", "/postgres?"));
        try (MoveSession session = new MoveSession(new PostgresUrl(defaultDatabase))) {
            ObjectInventory.ofDatabase(session).stream()
                    .findFirst()
                    .ifPresent(object -> others.add("the contents of the database postgres (" + object + ")"));
        }
        ObjectInventory.ofDatabase(source).stream()
                .filter(object -> !own.contains(object))
                .forEach(others::add);
        return others;
    }

    private static boolean isWholeCopy(MoveSession source, MoveSession target) throws SQLException, IOException {
        return ObjectInventory.ofDatabase(target).contains("table pin_owners")
                && new TableCopier(source, target).firstDifference().isEmpty();
    }

    private static String named(List<String> objects) {
        String first = String.join(", ", objects.subList(0, Math.min(objects.size(), MAX_NAMED)));
        // A name is a user's text, and may hold what a terminal would obey.
        return first.replaceAll("\\p{Cc}", "?")
                + (objects.size() > MAX_NAMED ? ", and " + (objects.size() - MAX_NAMED) + " more" : "");
    }
}
