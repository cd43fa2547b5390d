package dev.holdfast.feature.migrations;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** What became of {@code tighten}. */
public enum Tightening {
    NOT_STARTED,
    RUNNING,
    DONE,
    /** The constraint could not be added or validated, and is gone again. */
    FAILED;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
