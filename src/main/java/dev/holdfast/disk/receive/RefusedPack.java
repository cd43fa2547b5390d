package dev.holdfast.disk.receive;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;

/** The refusal of a pack for what it holds. */
public final class RefusedPack extends Problem {
    private final String reason;

    RefusedPack(String reason) {
        super(ErrorCode.INVALID_ARGUMENT, "The pack is refused: " + reason);
        this.reason = reason;
    }

    /** What is wrong, in words that can follow a colon. */
    public String reason() {
        return reason;
    }
}
