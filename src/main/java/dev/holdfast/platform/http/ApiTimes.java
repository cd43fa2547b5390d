package dev.holdfast.platform.http;

import java.time.OffsetDateTime;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The times that the API takes and gives: those that RFC 3339 can write in UTC, to the microsecond that PostgreSQL keeps. */
public final class ApiTimes {
    static final String EXPECTED =
            "an RFC 3339 time with its offset, such as 2030-01-31T12:00:00Z, in the years 1 to 9999 of UTC";

    private static final Instant FIRST = Instant.parse("0001-01-01T00:00:00Z");
    private static final Instant LAST = Instant.parse("9999-12-31T23:59:59.999999Z");

    /** RFC 3339, and also the forms that Git, PostgreSQL and Rails print: with spaces, and an offset such as +0100, +01 or UTC. */
    private static final Pattern FORM = Pattern.compile(
            "(?<date>\\d{4}-\\d\\d-\\d\\d)[T ](?<minute>\\d\\d:\\d\\d)(?::(?<second>\\d\\d)(?:(?<fraction>\\.\\d{1,6})\\d*)?)?"
                    + " ?(?<offset>Z|UTC|GMT|[+-]\\d\\d(?::?\\d\\d)?)");

    private ApiTimes() {}

    /** Digits beyond the microsecond are dropped. PostgreSQL would round them, perhaps into the year 10000. */
    public static Instant parse(String field, String text) {
        return parseWithOffset(field, text).toInstant();
    }

    /** As {@link #parse}, but it keeps the offset from UTC. */
    public static OffsetDateTime parseWithOffset(String field, String text) {
        Matcher parts = FORM.matcher(text.strip().toUpperCase(Locale.ROOT));
        if (!parts.matches()) {
            throw notATime(field);
        }
        // Java has no leap seconds.
        String second = Objects.toString(parts.group("second"), "00").replace("60", "59");
        try {
            OffsetDateTime time = LocalDateTime.parse(parts.group("date") + "T" + parts.group("minute") + ":" + second
                            + Objects.toString(parts.group("fraction"), ""))
                    .atZone(ZoneId.of(parts.group("offset")))
                    .toOffsetDateTime();
            if (!time.toInstant().equals(inRange(time.toInstant()))) {
                throw notATime(field);
            }
            return time;
        } catch (DateTimeException e) {
            throw notATime(field);
        }
    }

    /** The nearest time in the years 1 to 9999. Stored data may hold a time outside them. */
    public static Instant inRange(Instant time) {
        if (time.isBefore(FIRST)) {
            return FIRST;
        }
        return time.isAfter(LAST) ? LAST : time;
    }

    private static Problem notATime(String field) {
        return Input.invalid(field, "must be " + EXPECTED);
    }
}
