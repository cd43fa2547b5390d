package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks the history of one commit: whenever it was said not to exist, nothing may have been keeping it. */
final class CommitChecker {
    private final List<Call> calls;
    private final List<Call> pins;
    private final Map<String, Long> releasedAt;
    private final long letGoAt;
    private final Optional<Call> arrival;

    /**
     * Takes the calls whose value is the commit.
     *
     * @param letGoAt when the first write began that may have moved its branch off it
     * @param releasedAt when each owner's first release began
     */
    CommitChecker(List<Call> calls, long letGoAt, Map<String, Long> releasedAt) {
        this.calls = calls;
        this.letGoAt = letGoAt;
        this.releasedAt = releasedAt;
        this.arrival = calls.stream()
                .filter(call -> call.ok() && (call.movesRef() || call.is(Kind.READ_REF)))
                .min(Comparator.comparingLong(Call::end));
        this.pins = calls.stream().filter(this::protects).toList();
    }

    /** With {@code graceHolds}, no housekeeping of its repository ever had a short grace period. */
    Stream<Violation> check(boolean graceHolds) {
        return calls.stream()
                .filter(call -> call.result() == Result.NO_COMMIT)
                .flatMap(absence -> explain(absence, graceHolds).stream());
    }

    /** Whether a pin that nobody has released keeps it. */
    boolean keptForGood() {
        return pins.stream().anyMatch(pin -> !releasedAt.containsKey(pin.subject()));
    }

    private Optional<Violation> explain(Call absence, boolean graceHolds) {
        if (onItsBranchDuring(absence)) {
            return Optional.of(new Violation("Honest", "a branch's commit was called missing", arrival.get(), absence));
        }
        if (graceHolds && arrivedBefore(absence)) {
            return Optional.of(new Violation("Grace", "a commit went within its grace period", arrival.get(), absence));
        }
        return pins.stream()
                .filter(pin -> pin.end() < absence.start()
                        && absence.end() < releasedAt.getOrDefault(pin.subject(), Long.MAX_VALUE))
                .findFirst()
                .map(pin -> new Violation("Kept", "a pinned commit is gone", pin, absence));
    }

    private boolean protects(Call pin) {
        return pin.is(Kind.PIN, Result.OK) || (pin.is(Kind.PIN, Result.PROMISED) && onItsBranchDuring(pin));
    }

    private boolean onItsBranchDuring(Call call) {
        return arrivedBefore(call) && call.end() < letGoAt;
    }

    private boolean arrivedBefore(Call call) {
        return arrival.filter(first -> first.end() < call.start()).isPresent();
    }
}
