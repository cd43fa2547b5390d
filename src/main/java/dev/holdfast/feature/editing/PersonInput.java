package dev.holdfast.feature.editing;

import java.time.temporal.ChronoUnit;
import dev.holdfast.platform.http.ApiTimes;
import dev.holdfast.platform.errors.Input;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A {@link Person} as a request gives it. */
@Schema(name = "Person")
public record PersonInput(
        @Schema(required = true) @Nullable String name,
        @Schema(required = true) @Nullable String email,

        @Schema(format = "date-time", description = "Now, if left out. Its offset from UTC is kept.") @Nullable
        String date) {

    private static final int MAX_BYTES = 255;

    /** Git drops these characters from both ends of a name or an address. */
    private static final String TRIMMED = " ,:;\"'\\";

    public Person check(String field) {
        return new Person(unaltered(field + ".name", name), unaltered(field + ".email", email), checkDate(field + ".date"));
    }

    /** Refuses what Git would silently store in another form. */
    private static String unaltered(String field, @Nullable String given) {
        String text = Input.line(field, given, MAX_BYTES);
        if (text.contains("<") || text.contains(">")) {
            throw Input.invalid(field, "must not contain < or >");
        }
        if (TRIMMED.indexOf(text.charAt(0)) >= 0 || TRIMMED.indexOf(text.charAt(text.length() - 1)) >= 0) {
            throw Input.invalid(field, "must not begin or end with a space, a comma, a colon, a semicolon, a quote or a backslash");
        }
        return text;
    }

    private OffsetDateTime checkDate(String field) {
        OffsetDateTime time = date == null ? OffsetDateTime.now(ZoneOffset.UTC) : ApiTimes.parseWithOffset(field, date);
        if (time.toEpochSecond() < 0) {
            throw Input.invalid(field, "must not be before 1970, which Git cannot store");
        }
        return time.truncatedTo(ChronoUnit.SECONDS);
    }
}
