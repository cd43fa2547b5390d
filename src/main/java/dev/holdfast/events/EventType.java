package dev.holdfast.events;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.problem.Labels;

/** What the feed can tell of. */
public enum EventType {
    REPOSITORY_CREATED,
    REPOSITORY_RENAMED,
    REPOSITORY_DELETED,
    REFS_CHANGED,
    PINS_KEPT,
    PINS_RELEASED,
    JOB_DEAD;

    @JsonValue
    public String label() {
        return Labels.of(this);
    }
}
