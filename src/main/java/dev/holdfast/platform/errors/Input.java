package dev.holdfast.platform.errors;

import static java.nio.charset.StandardCharsets.UTF_8;
import org.jspecify.annotations.Nullable;

/** Checks on what clients send. Each refusal is a 400 that names the field. */
public final class Input {
    /** The name of an unknown field is the client's own text. */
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

    public static long between(String field, long value, long min, long max) {
        if (value < min || value > max) {
            throw invalid(field, "must be between " + min + " and " + max);
        }
        return value;
    }

    public static long number(String field, String text) {
        try {
            return Long.parseLong(text.strip());
        } catch (NumberFormatException e) {
            throw invalid(field, "must be a whole number");
        }
    }
}
