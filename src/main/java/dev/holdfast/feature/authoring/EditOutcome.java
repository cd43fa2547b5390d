package dev.holdfast.feature.authoring;

import static java.util.Objects.requireNonNull;

import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.platform.errors.Problem;
import org.jspecify.annotations.Nullable;

/**
 * The result of an edit or its refusal, as nodes tell each other. A refusal travels in the answer, and not as the failure of the call,
 * because a list of conflicts does not fit in a header.
 */
record EditOutcome(@Nullable EditResult result, @Nullable String encodedRefusal) {
    static EditOutcome made(EditResult result) {
        return new EditOutcome(result, null);
    }

    static EditOutcome refused(Problem refusal, PeerProtocol protocol) {
        return new EditOutcome(null, protocol.encodeFailure(refusal.nothingChanged()));
    }

    EditResult orThrow(PeerProtocol protocol) {
        if (result == null) {
            throw protocol.decodeFailure(requireNonNull(encodedRefusal));
        }
        return result;
    }
}
