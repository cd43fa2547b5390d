package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks the sends of one idempotency key against each other, and a commit or a merge against the journal's entries for its key. */
final class OnceChecker {
    private OnceChecker() {}

    /** @param journalRead whether the history has the journal's entries. It lacks them if the round stopped early */
    static Stream<Violation> check(List<Call> calls, boolean journalRead) {
        return checkSends(of(calls, Kind.SEND)).or(() -> checkLanding(calls, journalRead)).stream();
    }

    /** After an acknowledgement, a send gets the same answer or is told to try again. */
    private static Optional<Violation> checkSends(List<Call> sends) {
        return sends.stream()
                .filter(Call::ok)
                .findFirst()
                .filter(first -> sends.stream()
                        .filter(send -> send.start() > first.end())
                        .anyMatch(send -> send.ok()
                                ? !send.value().equals(first.value())
                                : send.from().matches("40\\d")))
                .map(first -> new Violation("Once", "a write that was sent again did not get its first answer", sends));
    }

    private static Optional<Violation> checkLanding(List<Call> calls, boolean journalRead) {
        List<Call> entries = of(calls, Kind.JOURNAL_ENTRY);
        Optional<Call> write = calls.stream()
                .filter(call -> call.is(Kind.COMMIT) || call.is(Kind.MERGE))
                .max(Comparator.comparing(Call::ok));
        if (entries.isEmpty()) {
            return write.filter(call -> journalRead && call.ok())
                    .map(call -> new Violation("Durable", "an acknowledged commit is not on its branch", calls));
        }
        Call entry = entries.get(0);
        if (entries.size() > 1) {
            return Optional.of(new Violation("Once", "a commit landed twice", calls));
        }
        if (!entry.from().equals(Contents.blobId(entry.subject()))) {
            return Optional.of(new Violation("Whole", "a commit changed other than its own file", calls));
        }
        if (write.filter(call -> call.ok() && !call.value().equals(entry.value()))
                .isPresent()) {
            return Optional.of(
                    new Violation("Once", "a commit was answered with another than the one that landed", calls));
        }
        return write.filter(call -> call.result() == Result.REFUSED)
                .map(call -> new Violation("Honest", "a commit that was refused took effect", calls));
    }

    private static List<Call> of(List<Call> calls, Kind kind) {
        return calls.stream().filter(call -> call.is(kind)).toList();
    }
}
