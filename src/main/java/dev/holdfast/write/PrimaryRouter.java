package dev.holdfast.write;

import static dev.holdfast.platform.async.Unis.delay;
import static dev.holdfast.platform.async.Unis.just;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.write.request.PrimaryCall;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Hands a write to the repository's primary, and to the next candidate if that node cannot take it.
 *
 * <p>Sending all writes of a repository to one node lets that node batch them. Safety never depends on it: any node can act as the
 * {@link Primary}, and Commit decides between two that do so at once.
 */
@Singleton
class PrimaryRouter {
    /** Longer than the lease of a primary that has died can last. */
    private static final Duration WAIT_FOR_OTHER_WRITER = Duration.ofSeconds(4);

    private static final Duration PAUSE_BETWEEN_TRIES = Duration.ofMillis(50);

    /** A stale placement may pick the wrong primary, which costs only speed. */
    private final Cache<RepositoryId, Placement> recentPlacements = Caffeine.newBuilder()
            .expireAfterWrite(Duration.ofMillis(250))
            .maximumSize(1000)
            .executor(Runnable::run)
            .build();

    private final Catalog catalog;
    private final Membership membership;
    private final ClusterStorage storages;

    PrimaryRouter(Catalog catalog, Membership membership, ClusterStorage storages) {
        this.catalog = catalog;
        this.membership = membership;
        this.storages = storages;
    }

    /**
     * While another writer is in the way, as during a change of primary, the write is tried again for a few seconds.
     *
     * @param localHandler takes the call if this node is the primary
     */
    <C extends PrimaryCall<T>, T> Uni<T> submit(C call, Storage.CallHandler<C, T> localHandler) {
        return submitUntil(
                call,
                node -> node.equals(membership.self())
                        // No disk is asked here, so there is nothing to guard. Each call that the primary makes has its
                        // own guard.
                        ? localHandler.handle(call)
                        : handToPeer(node, call),
                System.nanoTime() + WAIT_FOR_OTHER_WRITER.toNanos());
    }

    private <T> Uni<T> submitUntil(PrimaryCall<T> call, Function<String, Uni<T>> handTo, long deadline) {
        return candidates(call.id())
                .chain(nodes -> offerInTurn(call, nodes, handTo))
                .onFailure(failure -> metAnotherWriter(failure) && deadline - System.nanoTime() > 0)
                .recoverWithUni(() -> delay(PAUSE_BETWEEN_TRIES).chain(() -> submitUntil(call, handTo, deadline)));
    }

    private static boolean metAnotherWriter(Throwable failure) {
        return failure instanceof Problem problem
                && Set.of(Cause.LEASE_HELD, Cause.CONTENDED).contains(Cause.of(problem));
    }

    /** The nodes that may be the primary, best first. This node is always among them, as the last resort. */
    private Uni<List<String>> candidates(RepositoryId id) {
        if (!membership.clustered()) {
            return just(List.of(membership.self()));
        }
        return recentPlacement(id).map(placement -> {
            Stream<String> primaries = placement.primaries(membership::healthy).stream();
            return Stream.concat(primaries, Stream.of(membership.self()))
                    .distinct()
                    .toList();
        });
    }

    private Uni<Placement> recentPlacement(RepositoryId id) {
        Placement recent = recentPlacements.getIfPresent(id);
        return recent != null ? just(recent) : catalog.placement(id).invoke(read -> recentPlacements.put(id, read));
    }

    /** Offers the write to one node after the other, until one makes it or {@link Failover} says to stop. */
    static <T> Uni<T> offerInTurn(PrimaryCall<T> call, List<String> nodes, Function<String, Uni<T>> handTo) {
        return offerToNext(call, nodes.iterator(), handTo, new ArrayList<>());
    }

    private static <T> Uni<T> offerToNext(
            PrimaryCall<T> call,
            Iterator<String> nodes,
            Function<String, Uni<T>> handTo,
            List<Problem> earlierFailures) {
        if (!nodes.hasNext()) {
            return ReplicaFailures.mostTelling(call.id(), earlierFailures).uni();
        }
        String node = nodes.next();
        return handTo.apply(node).onFailure(Problem.class).recoverWithUni(failure -> {
            Problem problem = Problem.of(failure);
            earlierFailures.add(problem);
            return switch (Failover.after(problem, call)) {
                case TRY_NEXT_NODE -> offerToNext(call, nodes, handTo, earlierFailures);
                case GIVE_UP -> problem.uni();
                case REPORT_UNKNOWN_OUTCOME -> unknownOutcome(node).uni();
            };
        });
    }

    private <T> Uni<T> handToPeer(String node, PrimaryCall<T> call) {
        if (!membership.healthy(node)) {
            Problem unhealthy = Cause.UNAVAILABLE.because("The node " + node + " is not healthy. Try again shortly.");
            return unhealthy.nothingChanged().uni();
        }
        // A frozen node stops its heartbeats long before the call's deadline has passed.
        Uni<T> frozen = membership
                .whenSilent(node)
                .chain(() -> unknownOutcome(node).blaming(Blame.NODE).uni());
        return Uni.combine().any().of(storages.of(node).call(call), frozen);
    }

    private static Problem unknownOutcome(String node) {
        return Cause.TIMEOUT.because(
                "The primary, " + node + ", took the write and did not answer,"
                        + " so it may or may not have been made. Send it again with its Idempotency-Key, or else read the refs first.");
    }
}
