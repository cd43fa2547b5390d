package dev.holdfast.peer;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** The state of a node's circuit breaker. */
public enum CircuitState {
    CLOSED,
    OPEN,
    HALF_OPEN;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
