package dev.holdfast.problem;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** Checks on what clients send. Each refusal is a 400 that names the field. */
public final class Input {
    static final String TIME = "an RFC 3339 time, such as 2030-01-31T12:00:00Z";

    private Input() {}

    public static Problem invalid(String field, String complaint) {
        return ErrorCode.INVALID_ARGUMENT.because(field + " " + complaint + ".").with("field", field);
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

    public static Instant time(String field, String text) {
        try {
            OffsetDateTime time =
                    OffsetDateTime.parse(text.strip().replace(' ', 'T')).withOffsetSameInstant(ZoneOffset.UTC);
            if (time.getYear() >= 1 && time.getYear() <= 9999) {
                return time.toInstant();
            }
            throw invalid(field, "must be " + TIME);
        } catch (DateTimeException e) {
            throw invalid(field, "must be " + TIME);
        }
    }

    public static long number(String field, String text) {
        try {
            return Long.parseLong(text.strip());
        } catch (NumberFormatException e) {
            throw invalid(field, "must be a whole number");
        }
    }
}
