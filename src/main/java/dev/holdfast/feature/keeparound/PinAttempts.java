package dev.holdfast.feature.keeparound;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import dev.holdfast.write.request.WriteResult.PinResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A request's one try at writing pins whose intents are stored. */
@Singleton
class PinAttempts {
    private final RefUpdates writes;

    PinAttempts(RefUpdates writes) {
        this.writes = writes;
    }

    /**
     * Gives the fates of the pins that are still wanted, or fails with the cause to defer them for.
     *
     * @param deadline by {@link System#nanoTime}
     */
    Uni<Map<Sha, PinOutcome>> once(RepositoryId id, Write write, KeepAroundMode mode, long deadline) {
        if (mode == KeepAroundMode.PAUSED) {
            return KeepAroundMode.pausedProblem().uni();
        }
        Duration left = Duration.ofNanos(deadline - System.nanoTime());
        Problem late = Cause.TIMEOUT.because("The write was not done within the time that a request waits.");
        return left.toMillis() <= 0
                ? late.uni()
                : writes.submit(id, write).ifNoItem().after(left).failWith(late).map(PinAttempts::fates);
    }

    private static Map<Sha, PinOutcome> fates(WriteResult written) {
        Map<Sha, PinOutcome> fates = new HashMap<>();
        written.pins().forEach((sha, result) -> outcome(result).ifPresent(outcome -> fates.put(sha, PinOutcome.of(outcome))));
        return fates;
    }

    private static Optional<Outcome> outcome(PinResult result) {
        return switch (result) {
            case WRITTEN -> Optional.of(Outcome.WRITTEN);
            case ALREADY_KEPT -> Optional.of(Outcome.ALREADY_KEPT);
            case COMMIT_MISSING -> Optional.of(Outcome.COMMIT_MISSING);
            case NOT_WANTED -> Optional.empty();
        };
    }
}
