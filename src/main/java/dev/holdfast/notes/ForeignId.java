package dev.holdfast.notes;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.problem.Input;
import org.eclipse.microprofile.openapi.annotations.enums.SchemaType;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** An ID from the caller's own system, as it was sent. */
@Schema(
        type = SchemaType.STRING,
        implementation = String.class,
        description = "Text of up to 255 bytes. A whole number is taken as its digits.")
public record ForeignId(JsonNode json) {
    private static final int MAX_BYTES = 255;

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public ForeignId {}

    static String check(String field, String text) {
        return Input.line(field, text, MAX_BYTES);
    }

    String text(String field) {
        if (!json.isTextual() && !json.isIntegralNumber()) {
            throw Input.invalid(field, "must be a string or a whole number");
        }
        return check(field, json.asText());
    }
}
