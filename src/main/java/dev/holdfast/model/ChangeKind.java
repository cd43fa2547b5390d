package dev.holdfast.model;

import com.fasterxml.jackson.annotation.JsonValue;

/** What a {@link RefChange} does to its ref. */
public enum ChangeKind {
    CREATE,
    /** A fast-forward: the old commit is an ancestor of the new one. */
    UPDATE,
    FORCE,
    DELETE;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
