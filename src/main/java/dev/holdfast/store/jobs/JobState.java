package dev.holdfast.store.jobs;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** Where a job is in its life. */
public enum JobState {
    PENDING,
    RUNNING,
    DONE,
    DEAD;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
