package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks the calls on one ref that began after its rule was stored. {@link RefChecker} finds a false fast-forward. */
final class RuleChecker {
    private RuleChecker() {}

    static Stream<Violation> check(List<Call> calls) {
        return calls.stream()
                .filter(call -> call.is(Kind.RULE, Result.OK))
                .min(Comparator.comparingLong(Call::end))
                .stream()
                .flatMap(rule -> check(
                        rule,
                        calls.stream().filter(call -> call.start() > rule.end()).toList()));
    }

    private static Stream<Violation> check(Call rule, List<Call> bound) {
        Set<String> forbidden = bound.stream()
                .filter(call -> call.is(Kind.FORCE))
                .map(Call::value)
                .collect(Collectors.toSet());
        return bound.stream()
                .flatMap(call ->
                        finding(call, forbidden).map(text -> new Violation("Policy", text, rule, call)).stream());
    }

    private static Optional<String> finding(Call call, Set<String> forbidden) {
        if (call.is(Kind.FORCE, Result.OK) || (call.is(Kind.READ_REF, Result.OK) && forbidden.contains(call.value()))) {
            return Optional.of("a protected ref was " + (call.value().equals(Call.NO_REF) ? "deleted" : "forced"));
        }
        return call.movesRef() && call.detail().contains("is protected")
                ? Optional.of("a fast-forward was denied")
                : Optional.empty();
    }
}
