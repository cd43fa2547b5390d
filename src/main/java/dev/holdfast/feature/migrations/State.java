package dev.holdfast.feature.migrations;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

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
        return EnumLabels.of(this);
    }
}
