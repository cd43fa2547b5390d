package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import java.util.List;
import java.util.stream.Stream;

/** Checks all calls to one repository against its deletes, undeletes and purges: it is there exactly when it should be. */
final class LifeChecker {
    private final List<Call> removals;
    private final List<Call> undeletes;

    private LifeChecker(List<Call> calls) {
        this.removals = calls.stream()
                .filter(call -> call.is(Kind.DELETE) || call.is(Kind.PURGE))
                .toList();
        this.undeletes = calls.stream().filter(call -> call.is(Kind.UNDELETE)).toList();
    }

    static Stream<Violation> check(List<Call> calls) {
        LifeChecker life = new LifeChecker(calls);
        return calls.stream().flatMap(life::explain);
    }

    private Stream<Violation> explain(Call call) {
        if (call.result() == Result.NO_REPOSITORY && removals.stream().noneMatch(removal -> mayHold(removal, call))) {
            return Stream.of(new Violation("Honest", "a repository that exists was called missing", call));
        }
        if (call.is(Kind.READ_REF, Result.OK) || call.is(Kind.UNDELETE, Result.OK)) {
            return removals.stream()
                    .filter(removal -> mustHold(removal, call))
                    .map(removal -> new Violation("Identity", "a deleted repository was there", removal, call));
        }
        return Stream.empty();
    }

    /** Whether the removal may be in force during the call. One whose outcome is unknown may take effect at any later time. */
    private boolean mayHold(Call removal, Call call) {
        boolean undone = removal.result() == Result.OK
                && undeletes.stream()
                        .anyMatch(undelete -> undelete.result() == Result.OK
                                && removal.end() < undelete.start()
                                && undelete.end() < call.start());
        return removal.start() < call.end() && !undone;
    }

    /** Whether the removal is certainly in force during the call. Nothing undoes a purge. */
    private boolean mustHold(Call removal, Call call) {
        boolean mayBeUndone = removal.is(Kind.DELETE)
                && undeletes.stream()
                        .anyMatch(undelete -> undelete.result() != Result.REFUSED && undelete.start() < call.end());
        return removal.result() == Result.OK && removal.end() < call.start() && !mayBeUndone;
    }
}
