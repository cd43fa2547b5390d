package dev.holdfast.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.platform.errors.Input;
import java.util.HexFormat;
import java.util.Locale;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** The ID of a Git object: 40 hex digits in lower case. */
public record Sha(@JsonValue String hex) implements Comparable<Sha> {
    private static final String ZERO = "0".repeat(40);

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public Sha {}

    /** What a client sent, in either case and perhaps with the newline of the command that printed it. */
    public static Sha parse(String field, @Nullable String text) {
        String hex = Input.required(field, text).strip();
        if (hex.length() != ZERO.length() || !hex.chars().allMatch(HexFormat::isHexDigit)) {
            throw Input.invalid(field, "must be a full SHA-1 of 40 hex digits");
        }
        return new Sha(hex.toLowerCase(Locale.ROOT));
    }

    /** As {@link #parse}, but null, empty and all zeros mean no object. */
    public static @Nullable Sha parseOptional(String field, @Nullable String text) {
        return text == null || text.isBlank() || text.strip().equals(ZERO) ? null : parse(field, text);
    }

    public static @Nullable Sha ofNullable(@Nullable String hex) {
        return hex == null ? null : new Sha(hex);
    }

    public static Sha of(AnyObjectId id) {
        return new Sha(id.name());
    }

    public ObjectId objectId() {
        return ObjectId.fromString(hex);
    }

    @Override
    public int compareTo(Sha other) {
        return hex.compareTo(other.hex);
    }

    @Override
    public String toString() {
        return hex;
    }
}
