package dev.holdfast.campaign;

import java.util.List;
import java.util.stream.Collectors;

/** A broken promise, and the calls that show it. */
record Violation(String promise, String finding, List<Call> calls) {
    Violation(String promise, String finding, Call... calls) {
        this(promise, finding, List.of(calls));
    }

    @Override
    public String toString() {
        return promise + ": " + finding
                + calls.stream().map(call -> "\n    " + call).collect(Collectors.joining());
    }
}
