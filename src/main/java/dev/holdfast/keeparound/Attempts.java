package dev.holdfast.keeparound;

import dev.holdfast.catalog.KeepAroundMode;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.Problem;
import dev.holdfast.refs.Write;
import dev.holdfast.refs.WriteResult;
import dev.holdfast.refs.WriteResult.PinResult;
import dev.holdfast.refs.Writes;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A request's one try at writing pins whose intents are stored. */
@Singleton
class Attempts {
    private final Writes writes;

    Attempts(Writes writes) {
        this.writes = writes;
    }

    /**
     * Gives the fates of the pins that are still wanted, or fails with the cause to defer them for.
     *
     * @param deadline by {@link System#nanoTime}
     */
    Uni<Map<Sha, Fate>> once(RepositoryId id, Write write, KeepAroundMode mode, long deadline) {
        if (mode == KeepAroundMode.PAUSED) {
            return KeepAroundMode.pausedProblem().uni();
        }
        Duration left = Duration.ofNanos(deadline - System.nanoTime());
        Problem late = Cause.TIMEOUT.because("The write was not done within the time that a request waits.");
        return left.toMillis() <= 0
                ? late.uni()
                : writes.submit(id, write).ifNoItem().after(left).failWith(late).map(Attempts::fates);
    }

    private static Map<Sha, Fate> fates(WriteResult written) {
        Map<Sha, Fate> fates = new HashMap<>();
        written.pins().forEach((sha, result) -> outcome(result).ifPresent(outcome -> fates.put(sha, Fate.of(outcome))));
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
