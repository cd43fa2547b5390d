package dev.holdfast.storage;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.problem.Labels;

/** The state of a node's circuit breaker. */
public enum Circuit {
    CLOSED,
    OPEN,
    HALF_OPEN;

    @JsonValue
    public String label() {
        return Labels.of(this);
    }
}
