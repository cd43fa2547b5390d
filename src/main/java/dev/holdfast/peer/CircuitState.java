package dev.holdfast.peer;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** The state of a node's circuit breaker. */
@Schema(name = "Circuit")
public enum CircuitState {
    CLOSED,
    OPEN,
    HALF_OPEN;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
