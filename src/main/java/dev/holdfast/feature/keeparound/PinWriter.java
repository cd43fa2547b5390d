package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.keeparound.PinOutcome.Kind;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Makes a request's one attempt to write keep-around refs. It gives the outcomes of the pins that are still wanted, or fails with
 * the cause to defer them for. Every deadline is a value of {@link System#nanoTime}.
 */
@Singleton
class PinWriter {
    private final RefUpdates refUpdates;

    PinWriter(RefUpdates refUpdates) {
        this.refUpdates = refUpdates;
    }

    /** Writes the refs of the pending pins among the stored intents, if there are any. */
    Uni<Map<Sha, PinOutcome>> writePending(StoredIntents stored, Write.KeepStoredPins write, long deadline) {
        if (write.shas().isEmpty()) {
            return just(Map.of());
        }
        return stored.mode() == KeepAroundMode.PAUSED
                ? KeepAroundMode.pausedProblem().uni()
                : write(stored.id(), write, deadline);
    }

    Uni<Map<Sha, PinOutcome>> write(RepositoryId id, Write.OfPins write, long deadline) {
        Duration left = Duration.ofNanos(deadline - System.nanoTime());
        Problem late = Cause.TIMEOUT.because("The write was not done within the time that a request waits.");
        if (left.toMillis() <= 0) {
            return late.uni();
        }
        Uni<WriteResult> written = refUpdates.submitPins(id, write);
        return written.ifNoItem().after(left).failWith(late).map(PinWriter::outcomes);
    }

    private static Map<Sha, PinOutcome> outcomes(WriteResult written) {
        Map<Sha, PinOutcome> outcomes = new HashMap<>();
        written.pins().forEach((sha, result) -> {
            switch (result) {
                case WRITTEN -> outcomes.put(sha, PinOutcome.of(Kind.WRITTEN));
                case ALREADY_KEPT -> outcomes.put(sha, PinOutcome.of(Kind.ALREADY_KEPT));
                case COMMIT_MISSING -> outcomes.put(sha, PinOutcome.of(Kind.COMMIT_MISSING));
                case NOT_WANTED -> {}
            }
        });
        return outcomes;
    }
}
