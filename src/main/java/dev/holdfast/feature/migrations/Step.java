package dev.holdfast.feature.migrations;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** One piece of a migration's work. Each can be run again from its start after a crash. */
public enum Step {
    CHECK_VALUES,
    ADD_GUARD,
    BUILD_INDEX,
    RUN_BATCHES,
    PROVE,
    ADD_CONSTRAINT,
    VALIDATE_CONSTRAINT,
    DROP_OLD_CONSTRAINT,
    WITHDRAW_CONSTRAINT,
    DROP_INDEX,
    DROP_GUARD;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
