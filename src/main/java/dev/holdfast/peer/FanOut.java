package dev.holdfast.peer;

import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Placement;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * One question put to several nodes at once. The caller can go on as soon as enough nodes have answered, while the other calls run to
 * their end.
 */
public final class FanOut<T> {
    private final Map<String, T> answers = new HashMap<>();
    private final Map<String, Problem> failures = new HashMap<>();
    private final Set<String> waiting;
    private final List<Waiter<T>> waiters = new ArrayList<>();

    /** The answers and failures so far, by node, and the nodes that have yet to answer. */
    public record Tally<T>(Map<String, T> answers, Map<String, Problem> failures, Set<String> waiting) {
        /** Whether a majority has answered, or too many nodes have failed for a majority to answer. */
        public boolean decided(Placement placement) {
            return placement.isMajority(answers.keySet())
                    || !placement.isMajority(Stream.concat(answers.keySet().stream(), waiting.stream())
                            .toList());
        }
    }

    private record Waiter<T>(Predicate<Tally<T>> enough, UniEmitter<? super Tally<T>> emitter) {}

    private FanOut(Collection<String> nodes) {
        this.waiting = new HashSet<>(nodes);
    }

    /** Starts the calls now. */
    public static <T> FanOut<T> ask(Collection<String> nodes, Function<String, Uni<T>> call) {
        FanOut<T> fanOut = new FanOut<>(nodes);
        for (String node : nodes) {
            call.apply(node)
                    .subscribe()
                    .with(
                            answer -> fanOut.record(node, fanOut.answers, answer),
                            failure -> fanOut.record(node, fanOut.failures, Problem.of(failure)));
        }
        return fanOut;
    }

    /** Waits until the tally is {@code enough}, or until every node has answered or failed. */
    public Uni<Tally<T>> until(Predicate<Tally<T>> enough) {
        return Uni.createFrom().emitter(emitter -> update(() -> waiters.add(new Waiter<>(enough, emitter))));
    }

    public Uni<Tally<T>> all() {
        return until(tally -> false);
    }

    public synchronized Tally<T> tally() {
        return new Tally<>(Map.copyOf(answers), Map.copyOf(failures), Set.copyOf(waiting));
    }

    private <V> void record(String node, Map<String, V> outcomes, V outcome) {
        update(() -> {
            waiting.remove(node);
            outcomes.put(node, outcome);
        });
    }

    /** Makes the change under the lock, and then wakes the satisfied waiters outside the lock. */
    private void update(Runnable change) {
        Tally<T> tally;
        List<Waiter<T>> satisfied;
        synchronized (this) {
            change.run();
            tally = tally();
            satisfied = waiters.stream()
                    .filter(waiter ->
                            tally.waiting().isEmpty() || waiter.enough().test(tally))
                    .toList();
            waiters.removeAll(satisfied);
        }
        satisfied.forEach(waiter -> waiter.emitter().complete(tally));
    }
}
