package dev.holdfast.store.pins;

import dev.holdfast.platform.errors.Input;
import io.vertx.sqlclient.Row;

/** The stored state of a pin, which says whether its keep-around ref is written. */
public enum PinState {
    /** The pin has owners, and no ref yet. */
    PENDING,
    KEPT,
    /** The pin has lost its last owner, and its ref is still to be removed. */
    RELEASED,
    /** A retry found no such commit. If the commit arrives later, it is retained all the same. */
    MISSING;

    static PinState from(Row row) {
        return Input.constant("state", row.getString("state"), PinState.class);
    }
}
