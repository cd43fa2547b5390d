package dev.holdfast.feature.editing;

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

    public Person check(String field) {
        return new Person(
                Input.line(field + ".name", name, 255),
                Input.line(field + ".email", email, 255),
                OffsetDateTime.now(ZoneOffset.UTC));
    }
}
