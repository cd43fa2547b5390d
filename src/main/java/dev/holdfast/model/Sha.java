package dev.holdfast.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** The ID of a Git object: 40 hex digits in lower case. */
public record Sha(@JsonValue String hex) implements Comparable<Sha> {
    /** How Git spells "no object". */
    public static final String ZERO = "0".repeat(40);

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public Sha {}

    /** Reads 40 hex digits in either letter case. Empty if the text is anything else. */
    public static Optional<Sha> parse(String text) {
        return text.length() == ZERO.length() && text.chars().allMatch(HexFormat::isHexDigit)
                ? Optional.of(new Sha(text.toLowerCase(Locale.ROOT)))
                : Optional.empty();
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
