package dev.holdfast.store.pins;

import dev.holdfast.platform.errors.Input;
import io.vertx.sqlclient.Row;

/** How a pin's row stands to its ref. */
public enum PinState {
    /** It has owners and no ref yet. */
    PENDING,
    KEPT,
    /** It has a ref and no owner any more. */
    RELEASED,
    /** A retry found no such commit. Should the commit arrive, it is retained all the same. */
    MISSING;

    static PinState from(Row row) {
        return Input.constant("state", row.getString("state"), PinState.class);
    }
}
