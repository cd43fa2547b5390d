package dev.holdfast.feature.notes;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.platform.errors.Input;

/** An ID from the caller's own system. It may be sent as a string or as a whole number, and is stored as text. */
public record ForeignId(JsonNode json) {
    private static final int MAX_BYTES = 255;

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public ForeignId {}

    static String check(String field, String text) {
        return Input.line(field, text, MAX_BYTES);
    }

    public String text(String field) {
        if (!json.isTextual() && !json.isIntegralNumber()) {
            throw Input.invalid(field, "must be a string or a whole number");
        }
        return check(field, json.asText());
    }
}
