package dev.holdfast.platform.errors;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RefPattern;
import dev.holdfast.model.Sha;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Checks on what clients send. Each refusal is a 400 that names the field. */
public final class Input {
    /** The name of an unknown field comes from the client, and may have any length. */
    private static final int MAX_FIELD_NAME = 200;

    private Input() {}

    public static Problem invalid(String field, String complaint) {
        String name = Excerpt.of(field, MAX_FIELD_NAME);
        return ErrorCode.INVALID_ARGUMENT.because(name + " " + complaint + ".").with("field", name);
    }

    public static <T> T required(String field, @Nullable T value) {
        if (value == null) {
            throw invalid(field, "is required");
        }
        return value;
    }

    /** Text that can be stored: not empty, well-formed, without NUL, and at most {@code maxBytes} in UTF-8. */
    public static String text(String field, @Nullable String value, int maxBytes) {
        String text = required(field, value);
        if (text.isEmpty()) {
            throw invalid(field, "must not be empty");
        }
        if (text.length() > maxBytes || text.getBytes(UTF_8).length > maxBytes) {
            throw invalid(field, "must be at most " + maxBytes + " bytes");
        }
        if (text.codePoints().anyMatch(c -> c == 0 || Character.getType(c) == Character.SURROGATE)) {
            throw invalid(field, "must be UTF-8 text without NUL");
        }
        return text;
    }

    /** One line of {@link #text}, without control characters. */
    public static String line(String field, @Nullable String value, int maxBytes) {
        if (required(field, value).chars().anyMatch(Character::isISOControl)) {
            throw invalid(field, "must be UTF-8 text without control characters");
        }
        return text(field, value, maxBytes);
    }

    public static @Nullable String optionalLine(String field, @Nullable String value, int maxBytes) {
        return value == null ? null : line(field, value, maxBytes);
    }

    /** A SHA, in either letter case. It may end with the newline of the command that printed it. */
    public static Sha sha(String field, @Nullable String text) {
        return Sha.parse(required(field, text).strip())
                .orElseThrow(() -> invalid(field, "must be a full SHA-1 of 40 hex digits"));
    }

    /** As {@link #sha}, but null, a blank and all zeros mean "no object". */
    public static @Nullable Sha optionalSha(String field, @Nullable String text) {
        return text == null || text.isBlank() || text.strip().equals(Sha.ZERO) ? null : sha(field, text);
    }

    /** A pattern that no valid ref's name could match is refused, since a rule with it would protect nothing. */
    public static RefPattern refPattern(String field, @Nullable String text) {
        String pattern = line(field, text, RefName.MAX_BYTES);
        String example = (pattern.startsWith("*") ? "refs/" + pattern : pattern.replaceFirst("^refs\\*", "refs/*"))
                .replace('*', 'x');
        if (RefName.brokenRule(example).isPresent()) {
            throw invalid(field, "must be a full ref name with * for any part of it, such as refs/heads/release/*");
        }
        return new RefPattern(pattern);
    }

    public static RefName refName(String field, @Nullable String text) {
        String name = line(field, text, RefName.MAX_BYTES);
        RefName.brokenRule(name).ifPresent(rule -> {
            throw invalid(field, rule);
        });
        return new RefName(name);
    }

    /** The enum constant that has this label, in any letter case. */
    public static <E extends Enum<E>> E constant(String field, String label, Class<E> type) {
        return EnumLabels.find(label.strip(), type)
                .orElseThrow(() -> invalid(field, "must be one of " + String.join(", ", EnumLabels.all(type))));
    }

    public static long between(String field, long value, long min, long max) {
        if (value < min || value > max) {
            throw invalid(field, "must be between " + min + " and " + max);
        }
        return value;
    }

    /** {@code true} or {@code false}, in any letter case, or 1 or 0. */
    public static boolean flag(String field, String text) {
        return switch (text.strip().toLowerCase(Locale.ROOT)) {
            case "true", "1" -> true;
            case "false", "0" -> false;
            default -> throw invalid(field, "must be true or false");
        };
    }

    public static long number(String field, String text) {
        try {
            return Long.parseLong(text.strip());
        } catch (NumberFormatException e) {
            throw invalid(field, "must be a whole number");
        }
    }
}
