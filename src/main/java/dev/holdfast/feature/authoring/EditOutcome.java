package dev.holdfast.feature.authoring;

import static java.util.Objects.requireNonNull;

import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The result of an edit or its refusal, as nodes tell each other. A refusal travels in the answer, and not as the failure of the call,
 * because a list of conflicts does not fit in a header.
 */
record EditOutcome(@Nullable EditResult result, @Nullable String encodedRefusal) {
    /** A failure of the replica is no outcome. It is passed on, so that another replica is tried. */
    static EditOutcome of(IOSupplier<EditResult> attempt, PeerProtocol protocol) throws IOException {
        try {
            return made(attempt.get());
        } catch (Problem problem) {
            if (Problem.blamesStorage(problem)) {
                throw problem;
            }
            return refused(problem, protocol);
        }
    }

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
