package dev.holdfast.write;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.NodeFailure;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.errors.Unchanged;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.lease.Leases;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The entrance to the write path, on any node. It hands each write to the primary, and to the next if that one cannot take it. */
@Singleton
public class RefUpdates {
    private static final Duration WAIT_FOR_LEASE = Duration.ofSeconds(4);

    /** Placements to route by. Any node can be primary, so a stale one costs only speed. */
    private final Cache<RepositoryId, Placement> routes = Caffeine.newBuilder()
            .expireAfterWrite(Duration.ofMillis(250))
            .maximumSize(1000)
            .executor(Runnable::run)
            .build();

    private final Catalog catalog;
    private final Membership membership;
    private final ClusterStorage storages;
    private final Primary primary;

    RefUpdates(Catalog catalog, Membership membership, ClusterStorage storages, Primary primary) {
        this.catalog = catalog;
        this.membership = membership;
        this.storages = storages;
        this.primary = primary;
    }

    /**
     * A write waits briefly for the lease, which outlasts that of a primary that died. Pins have their job to fall back
     * on, so they wait only for another node's batch: a change of primary must not leave them pending.
     */
    public Uni<WriteResult> submit(RepositoryId id, Write write) {
        return submit(id, write, System.nanoTime() + WAIT_FOR_LEASE.toNanos());
    }

    private Uni<WriteResult> submit(RepositoryId id, Write write, long waitUntil) {
        return route(new Primary.Submit(id, write))
                .onFailure(failure -> waitsFor(write, failure) && waitUntil - System.nanoTime() > 0)
                .recoverWithUni(() -> Uni.createFrom()
                        .voidItem()
                        .onItem()
                        .delayIt()
                        .by(Duration.ofMillis(50))
                        .chain(() -> submit(id, write, waitUntil)));
    }

    private static boolean waitsFor(Write write, Throwable failure) {
        return Problem.is(ErrorCode.LEASE_HELD).test(failure)
                && (!write.onlyPins() || Leases.heldByBatch(Problem.of(failure)));
    }

    private Uni<WriteResult> route(Primary.Submit submit) {
        if (!membership.clustered()) {
            return primary.handle(submit);
        }
        return placement(submit.id()).chain(placement -> {
            Set<String> nodes = new LinkedHashSet<>(placement.primaries(membership::healthy));
            // Safety never rests on who is primary, so this node is the last resort.
            nodes.add(membership.self());
            return offer(submit, nodes.iterator(), new ArrayList<>());
        });
    }

    private Uni<Placement> placement(RepositoryId id) {
        Placement recent = routes.getIfPresent(id);
        return recent != null
                ? Uni.createFrom().item(recent)
                : catalog.placement(id).invoke(read -> routes.put(id, read));
    }

    private Uni<WriteResult> offer(Primary.Submit submit, Iterator<String> nodes, List<Problem> failures) {
        String node = nodes.next();
        Uni<WriteResult> attempt = node.equals(membership.self()) ? primary.handle(submit) : handOver(submit, node);
        return attempt.onFailure(ReplicaFailures::isOfReplica).recoverWithUni(failure -> {
            Problem problem = Problem.of(failure);
            boolean lost = problem instanceof NodeFailure && !Unchanged.isCertain(problem);
            if (lost && !submit.write().onlyPins()) {
                return outcomeUnknown(node).uni();
            }
            if (!lost && !yields(problem)) {
                return problem.uni();
            }
            failures.add(problem);
            return nodes.hasNext()
                    ? offer(submit, nodes, failures)
                    : ReplicaFailures.mostTelling(submit.id(), failures).uni();
        });
    }

    /** A primary that freezes is given up on when its heartbeats cease, well before the call's deadline. */
    private Uni<WriteResult> handOver(Primary.Submit submit, String node) {
        if (!membership.healthy(node)) {
            return Unchanged.after(
                            Cause.UNAVAILABLE.because("The node " + node + " is not healthy. Try again shortly."))
                    .uni();
        }
        Uni<WriteResult> silence = membership.whenSilent(node).chain(() -> new NodeFailure(outcomeUnknown(node)).uni());
        return Uni.combine().any().of(storages.of(node).call(submit), silence);
    }

    /** A primary that is unreachable, or reaches no majority, yields. One that is overloaded is not worked around. */
    private static boolean yields(Problem problem) {
        return Unchanged.isCertain(problem)
                && problem.code() != ErrorCode.RESOURCE_EXHAUSTED
                && problem.code() != ErrorCode.CORRUPT;
    }

    private static Problem outcomeUnknown(String node) {
        return Cause.TIMEOUT.because(
                "The primary, " + node
                        + ", took the write and did not answer, so it may or may not have been made. Read the refs before trying again.");
    }
}
