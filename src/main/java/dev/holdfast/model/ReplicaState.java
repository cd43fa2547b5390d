package dev.holdfast.model;

import com.fasterxml.jackson.annotation.JsonValue;

/** What is known of a replica's directory. */
public enum ReplicaState {
    SOUND,
    /** The directory is gone, or is being filled again. */
    MISSING,
    CORRUPT,
    /** The replica holds writes that the database has no record of, as after a restore. It is neither served nor changed. */
    AHEAD;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
