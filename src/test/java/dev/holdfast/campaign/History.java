package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import dev.holdfast.campaign.Call.Role;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The calls of the present round, and the counts of all rounds. Thread-safe. */
final class History {
    private final List<Call> calls = new ArrayList<>();
    private final Map<String, Long> acknowledged = new TreeMap<>();
    private final Map<Kind, Long> recorded = new EnumMap<>(Kind.class);
    private final Map<Result, Long> answers = new EnumMap<>(Result.class);
    private long writes;

    synchronized void add(Call call) {
        calls.add(call);
        recorded.merge(call.kind(), 1L, Long::sum);
        if (call.kind().role != Role.OTHER) {
            answers.merge(call.result(), 1L, Long::sum);
        }
        if (call.kind().role == Role.WRITE && call.ok()) {
            writes++;
            acknowledged.merge(
                    call.is(Kind.PIN) ? "PIN " + call.detail() : call.kind().name(), 1L, Long::sum);
        }
    }

    synchronized List<Call> calls() {
        return List.copyOf(calls);
    }

    /** Forgets all calls but those that gave out an ID, which no later round may give again. */
    synchronized void nextRound() {
        calls.removeIf(call -> !call.is(Kind.CREATE, Result.OK) && !call.is(Kind.FORK, Result.OK));
    }

    /** A write counts once, however often it was sent. */
    synchronized long acknowledgedWrites() {
        return writes;
    }

    synchronized String summary() {
        return "%,d acknowledged writes %s%n%,d calls, answered %s%nrecorded %s"
                .formatted(
                        writes,
                        acknowledged,
                        answers.values().stream().mapToLong(Long::longValue).sum(),
                        answers,
                        recorded);
    }
}
