package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Checks the history of one ref. Each write names the value that it replaces and brings a new one, so the writes that took
 * effect must form one chain, and a value's depth in it is its place in time.
 */
final class RefChecker {
    private final List<Violation> violations = new ArrayList<>();
    private final Map<String, Call> writes = new HashMap<>();
    private final Map<String, Call> successors = new HashMap<>();
    private final Map<String, Integer> depths = new HashMap<>(Map.of(Call.NO_REF, 0));

    private RefChecker() {}

    static List<Violation> check(List<Call> calls) {
        RefChecker checker = new RefChecker();
        calls.stream().filter(Call::movesRef).forEach(write -> checker.writes.put(write.value(), write));
        List<Call> witnesses = calls.stream()
                .filter(call -> call.result() == Result.OK)
                .sorted(Comparator.comparingLong(Call::end))
                .toList();
        witnesses.forEach(checker::tookEffect);
        if (checker.violations.isEmpty()) {
            checker.checkOrder(witnesses);
        }
        return checker.violations;
    }

    /** The witness wrote or saw a value, so the write of that value, and all before it, happened. */
    private void tookEffect(Call witness) {
        Deque<Call> chain = new ArrayDeque<>();
        for (String value = witness.value();
                !depths.containsKey(value);
                value = chain.peek().from()) {
            Call write = writes.get(value);
            if (write == null) {
                violations.add(new Violation("Honest", "a ref has a value that nobody wrote", witness));
                return;
            }
            chain.push(write);
        }
        for (Call write : chain) {
            depths.put(write.value(), depths.get(write.from()) + 1);
            Call rival = successors.putIfAbsent(write.from(), write);
            if (rival != null && write.is(Kind.FAST_FORWARD)) {
                violations.add(
                        new Violation("Policy", "what was judged a fast-forward was none", rival, write, witness));
            } else if (rival != null) {
                violations.add(new Violation("Fenced", "two writes replaced the same value", rival, write, witness));
            }
            if (write.result() == Result.REFUSED) {
                violations.add(new Violation("Honest", "a write that was refused took effect", write, witness));
            }
        }
    }

    /** Nothing that begins after a value was acknowledged or seen may see an older one. */
    private void checkOrder(List<Call> byEnd) {
        NavigableMap<Long, Call> newest = new TreeMap<>();
        for (Call witness : byEnd) {
            Map.Entry<Long, Call> before = newest.lowerEntry(witness.start());
            if (before != null && depth(witness) < depth(before.getValue())) {
                violations.add(new Violation("Fresh", "a read missed an earlier write", before.getValue(), witness));
            }
            if (newest.isEmpty() || depth(witness) > depth(newest.lastEntry().getValue())) {
                newest.put(witness.end(), witness);
            }
        }
    }

    private int depth(Call witness) {
        return depths.get(witness.value());
    }
}
