package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import java.util.List;
import java.util.stream.Stream;

/** Checks all sends of one commit, which share an idempotency key, against each other and against the journal's entries for that key. */
final class OnceChecker {
    private OnceChecker() {}

    /** @param journalsRead whether the history has the journals' entries. It lacks them if the campaign stopped early */
    static Stream<Violation> check(List<Call> calls, boolean journalsRead) {
        List<Call> entries =
                calls.stream().filter(call -> call.is(Kind.JOURNAL_ENTRY)).toList();
        List<Call> sends = calls.stream().filter(call -> call.is(Kind.COMMIT)).toList();
        List<Call> acknowledged =
                sends.stream().filter(send -> send.result() == Result.OK).toList();
        if (entries.size() > 1) {
            return Stream.of(new Violation("Once", "a commit landed twice", calls));
        }
        if (Stream.concat(acknowledged.stream(), entries.stream())
                        .map(Call::value)
                        .distinct()
                        .count()
                > 1) {
            return Stream.of(
                    new Violation("Once", "a commit was answered with another than the one that landed", calls));
        }
        if (journalsRead && entries.isEmpty() && !acknowledged.isEmpty()) {
            return Stream.of(new Violation("Durable", "an acknowledged commit is not on its branch", calls));
        }
        boolean allRefused = !sends.isEmpty() && sends.stream().allMatch(send -> send.result() == Result.REFUSED);
        return allRefused && !entries.isEmpty()
                ? Stream.of(new Violation("Honest", "a commit that was refused took effect", calls))
                : Stream.empty();
    }
}
