package dev.holdfast.feature.erasure;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** Where a file with objects lies, which tells what removes it. */
public enum Place {
    /** A pack that the replica serves from. Housekeeping removes the object once nothing retains it. */
    PACK,
    /** The pack of the unreachable objects that are in their grace period. */
    WAITING,
    /** A pack that housekeeping has removed, and that stays until a slow read has ended. */
    RETIRED,
    /** A file of work in progress, or one that a crash left until the replica is next opened. */
    TEMPORARY,
    /** A file that Holdfast does not use, and leaves to the operator. */
    SET_ASIDE,
    /** A file of another repository, whose directory lies at this repository's path. */
    FOREIGN;

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
