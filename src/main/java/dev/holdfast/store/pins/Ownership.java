package dev.holdfast.store.pins;

import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Who wants a commit kept, why, and until when.
 *
 * @param source the kind of thing that asked, for logs and metrics
 */
public record Ownership(
        String owner, String source, @Nullable Instant expiresAt) {
    /** The owner of keep-around refs that are pushed or adopted. */
    public static final Ownership IMPORTED = new Ownership("imported", "import", null);

    public static final int MAX_OWNER_BYTES = 255;
    private static final int MAX_SOURCE_BYTES = 64;
    private static final String NOTE = "note/";
    private static final Pattern NOTE_OWNER = Pattern.compile(NOTE + "\\d+");

    /** Checks the fields of a request, whose names begin with {@code prefix}. */
    public static Ownership parse(
            String prefix, @Nullable String owner, @Nullable String source, @Nullable Instant expiresAt) {
        if (expiresAt != null && owner != null && namesANote(owner)) {
            throw Input.invalid(
                    prefix + "expires_at",
                    "cannot be set for an owner that is named like a note, whose pins go with it. Use another owner");
        }
        return new Ownership(
                owner == null ? "default" : Input.line(prefix + "owner", owner, MAX_OWNER_BYTES),
                source == null ? "unknown" : Input.line(prefix + "source", source, MAX_SOURCE_BYTES),
                expiresAt);
    }

    public static Ownership ofNote(long id) {
        return new Ownership(NOTE + id, "note", null);
    }

    /** Whether this owner has the form that is used for notes. */
    public static boolean namesANote(String owner) {
        return NOTE_OWNER.matcher(owner).matches();
    }

    static Ownership from(Row row) {
        return new Ownership(row.getString("owner"), row.getString("source"), Sql.instant(row, "expires_at"));
    }
}
