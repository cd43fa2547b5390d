package dev.holdfast.replication;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.FanOut;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Sums up the failures of several replicas in one {@link Problem}. */
public final class ReplicaFailures {
    /** Causes that the caller can act on come first. {@code corrupt} stops retries, so it is reported only if there is no other cause. */
    private static final List<Cause> MOST_TELLING_FIRST =
            List.of(Cause.RESOURCE_EXHAUSTED, Cause.TIMEOUT, Cause.UNAVAILABLE, Cause.CIRCUIT_OPEN, Cause.CORRUPT);

    /** The field that marks a {@link #noMajority} problem. Its detail covers all replicas, so it is preferred to that of a single node. */
    private static final String NO_MAJORITY = "no_majority";

    private ReplicaFailures() {}

    static Problem objectsUnreachable(RepositoryId id) {
        return Cause.UNAVAILABLE.because("No reachable replica of repository " + id + " has its newest objects.");
    }

    /** Asks the nodes at once, and gives their answers. If any fail, it fails with their {@linkplain #mostTelling most telling} failure. */
    public static <T> Uni<Collection<T>> requireAll(
            RepositoryId id, List<String> nodes, Function<String, Uni<T>> call) {
        return FanOut.ask(nodes, call).all().map(tally -> {
            if (!tally.failures().isEmpty()) {
                throw mostTelling(id, tally.failures().values());
            }
            return tally.answers().values();
        });
    }

    /** The failure of a request that too few replicas answered. {@code failures} is keyed by node. */
    public static Problem noMajority(Placement placement, Map<String, Problem> failures) {
        Problem cause = mostTelling(placement.id(), failures.values());
        int voters = placement.nodes(Replica::voting).size();
        if (voters < 2 || failures.isEmpty()) {
            return cause;
        }
        String failed = failures.entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .map(node -> node.getKey() + " (" + Cause.of(node.getValue()).label() + ")")
                .collect(Collectors.joining(", "));
        String detail = "Repository %s has lost its majority: it needs %d of its %d replicas, and these failed: %s. %s"
                .formatted(placement.id(), voters / 2 + 1, voters, failed, cause.detail());
        return cause.withDetail(detail).with(NO_MAJORITY, true);
    }

    /** The failure to report for several replicas. It never blames a node, since the node that passes it on has not failed. */
    public static Problem mostTelling(RepositoryId id, Collection<Problem> failures) {
        Optional<Problem> overall = failures.stream()
                .filter(problem -> problem.fields().containsKey(NO_MAJORITY))
                .findFirst();
        return failures.stream()
                .min(Comparator.comparingInt(problem -> MOST_TELLING_FIRST.indexOf(Cause.of(problem))))
                .map(problem -> problem.withDetail(overall.orElse(problem).detail()))
                .map(problem -> problem.blame() == Blame.NODE ? problem.blaming(Blame.REPLICA) : problem)
                .orElseGet(() -> Cause.UNAVAILABLE.because(
                        "Too few replicas of repository " + id + " can be used. See GET /api/v1/dataloss."));
    }
}
