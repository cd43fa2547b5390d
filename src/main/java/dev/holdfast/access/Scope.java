package dev.holdfast.access;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.problem.Labels;

/** What a token may do. Each scope includes those before it. */
public enum Scope {
    READ,
    WRITE,
    ADMIN;

    @JsonValue
    public String label() {
        return Labels.of(this);
    }
}
