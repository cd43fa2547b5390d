package dev.holdfast.store.events;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** The kinds of event in the feed. */
public enum EventType {
    REPOSITORY_CREATED,
    REPOSITORY_RENAMED,
    REPOSITORY_DELETED,
    REPOSITORY_UNDELETED,
    REPOSITORY_FORKED,
    DEFAULT_BRANCH_CHANGED,
    REFS_CHANGED,
    PINS_KEPT,
    PINS_RELEASED,
    JOB_DEAD;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
