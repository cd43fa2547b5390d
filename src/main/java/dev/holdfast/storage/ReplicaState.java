package dev.holdfast.storage;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.problem.Labels;

/** What is known of a replica's directory. */
public enum ReplicaState {
    SOUND,
    /** The directory is gone, or is being filled again. */
    MISSING,
    CORRUPT,
    /** It holds what the database never issued, as after a restore. It is neither served nor changed. */
    AHEAD;

    @JsonValue
    public String label() {
        return Labels.of(this);
    }
}
