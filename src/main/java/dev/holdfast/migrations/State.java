package dev.holdfast.migrations;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.problem.Labels;

/** Where a migration stands. */
public enum State {
    ACTIVE,
    PAUSED,
    FAILED,
    CANCELLED,
    FINISHED,
    FINALIZING,
    FINALIZED;

    @JsonValue
    public String label() {
        return Labels.of(this);
    }
}
