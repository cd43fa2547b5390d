package dev.holdfast.write.prepare;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;
import static java.util.Objects.requireNonNull;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.replication.PullHandler;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Copies objects from a fork before the write that needs them is submitted. Prepare would copy them too, but it holds the
 * repository's lease, and therefore gives up after some seconds. Here nothing is locked, so a copy may take as long as it needs.
 *
 * <p>A quota is checked by one replica, which copies first. If each replica checked it, they might disagree. Pins pass any quota.
 */
@Singleton
public class ForkCopier {
    private final Catalog catalog;
    private final ObjectSurveyor surveyor;
    private final ObjectSpreader spreader;
    private final ObjectHolder holder;
    private final ReadRouter router;

    ForkCopier(
            Catalog catalog, ObjectSurveyor surveyor, ObjectSpreader spreader, ObjectHolder holder, ReadRouter router) {
        this.catalog = catalog;
        this.surveyor = surveyor;
        this.spreader = spreader;
        this.holder = holder;
        this.router = router;
    }

    /** The objects to copy from the fork, grouped by the node whose replica has them. */
    private record Plan(ReplicaTarget fork, ObjectSurvey into, Map<String, List<Sha>> byHolder) {}

    /** Copies those of the objects that the fork has. Fails if one of the two repositories cannot be asked. */
    public Uni<Void> copy(RepositoryId fork, RepositoryId into, List<Sha> objects) {
        return catalog.placement(into)
                .chain(placement -> carryOut(
                        plan(placement, fork, objects), placement.repository().quotaBytes()));
    }

    /**
     * Copies the objects that the write needs. If this node cannot ask one of the two repositories, it leaves the copy to Prepare, which
     * may run on a node that can. Prepare also knows how to copy from a deleted fork. But it checks no quota, so a write that is bound by
     * one fails instead.
     */
    public Uni<Void> copyOrLeaveToPrepare(RepositoryId fork, RepositoryId into, Write write) {
        return catalog.placement(into).chain(placement -> {
            Long quota = quotaOf(write, placement);
            Uni<Optional<Plan>> plan = plan(placement, fork, write.neededObjects());
            return carryOut(quota == null ? plan.onFailure().recoverWithItem(Optional.empty()) : plan, quota);
        });
    }

    /** The quota that a copy for this write must keep to, or null if there is none. */
    static @Nullable Long quotaOf(Write write, Placement into) {
        return write instanceof Write.OfPins ? null : into.repository().quotaBytes();
    }

    private Uni<Optional<Plan>> plan(Placement into, RepositoryId fork, List<Sha> wants) {
        return surveyor.look(into, wants).chain(survey -> {
            List<Sha> lacking =
                    wants.stream().filter(sha -> !survey.durable(sha)).toList();
            return lacking.isEmpty()
                    ? just(Optional.<Plan>empty())
                    : catalog.placement(fork)
                            .chain(placement -> surveyor.look(placement, lacking))
                            .map(found ->
                                    Optional.of(new Plan(found.placement().target(), survey, found.byHolder(lacking))));
        });
    }

    private Uni<Void> carryOut(Uni<Optional<Plan>> planned, @Nullable Long quota) {
        return planned.chain(found ->
                whenPresent(found, plan -> Loops.each(plan.byHolder().keySet(), node -> copyFrom(node, plan, quota))));
    }

    /** Housekeeping is scheduled first, so that it finds the copied objects even if the write is refused or never comes. */
    private Uni<Void> copyFrom(String node, Plan plan, @Nullable Long quota) {
        Placement into = plan.into().placement();
        List<Sha> objects = requireNonNull(plan.byHolder().get(node));
        PullHandler.Fetch ofNewObjects =
                new PullHandler.Fetch(into.target(), plan.into().absent(objects), plan.fork(), node, quota);
        return holder.scheduleHousekeeping(into.id())
                .chain(() -> when(quota != null, () -> router.result(into, ofNewObjects, Storage.Done.class)))
                .chain(() -> spreader.toMajority(into, objects, plan.fork(), node));
    }
}
