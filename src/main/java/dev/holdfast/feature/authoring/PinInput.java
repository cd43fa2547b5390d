package dev.holdfast.feature.authoring;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.pins.Ownership;
import java.time.Instant;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The field {@code pin} of a commit or a merge. The result is pinned in the same transaction that moves the branch. */
@Schema(name = "ResultPin")
public record PinInput(
        @Schema(required = true) @Nullable String owner,
        @Nullable String source,
        @Nullable Instant expiresAt) {

    /** Checks the field, and that the caller may make pins. */
    static @Nullable Ownership check(Caller caller, @Nullable PinInput pin) {
        if (pin == null) {
            return null;
        }
        caller.require(Scope.WRITE);
        return Ownership.parse("pin.", Input.required("pin.owner", pin.owner), pin.source, pin.expiresAt);
    }
}
