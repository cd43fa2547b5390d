package dev.holdfast.feature.keeparound;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** What became of one commit in one repository. */
public enum Outcome {
    WRITTEN,
    ALREADY_KEPT,
    COMMIT_MISSING,
    REPOSITORY_MISSING,
    /** It is protected, and its job will write it. */
    PENDING,
    /** It is protected, and its job is dead. */
    FAILED;

    boolean unwritten() {
        return this == PENDING || this == FAILED;
    }

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
