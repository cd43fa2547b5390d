package dev.holdfast.jobs;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.problem.Labels;

/** Where a job is in its life. */
public enum JobState {
    PENDING,
    RUNNING,
    DONE,
    DEAD;

    @JsonValue
    public String label() {
        return Labels.of(this);
    }
}
