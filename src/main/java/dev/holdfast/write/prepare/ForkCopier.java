package dev.holdfast.write.prepare;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Copies objects from a fork before the write that needs them is submitted. Prepare would copy them too, but it holds the
 * repository's lease, and therefore gives up after some seconds. Here nothing is locked, so a copy may take as long as it needs.
 */
@Singleton
public class ForkCopier {
    private static final Duration HOUSEKEEP_WITHIN = Duration.ofDays(1);

    private final Database database;
    private final Catalog catalog;
    private final ObjectSurveyor surveyor;
    private final ObjectSpreader spreader;

    ForkCopier(Database database, Catalog catalog, ObjectSurveyor surveyor, ObjectSpreader spreader) {
        this.database = database;
        this.catalog = catalog;
        this.surveyor = surveyor;
        this.spreader = spreader;
    }

    /** The objects to copy from the fork, grouped by the node whose replica has them. */
    private record Plan(ReplicaTarget fork, Placement into, Map<String, List<Sha>> byHolder) {}

    /** Copies those of the objects that the fork has. Fails if one of the two repositories cannot be asked. */
    public Uni<Void> copy(RepositoryId fork, RepositoryId into, List<Sha> objects) {
        return look(into, objects)
                .chain(survey -> plan(survey, fork, objects))
                .chain(plan -> whenPresent(plan, this::carryOut));
    }

    /**
     * Fails only if a copy fails. If this node cannot ask one of the two repositories, it leaves the copy to Prepare, which may run
     * on a node that can. Prepare also knows how to copy from a deleted fork.
     */
    public Uni<Void> copyOrLeaveToPrepare(RepositoryId fork, RepositoryId into, List<Sha> objects) {
        return look(into, objects)
                .chain(survey -> plan(survey, fork, objects))
                .onFailure()
                .recoverWithItem(Optional.empty())
                .chain(plan -> whenPresent(plan, this::carryOut));
    }

    private Uni<Optional<Plan>> plan(ObjectSurvey into, RepositoryId fork, List<Sha> wants) {
        List<Sha> lacking = wants.stream().filter(sha -> !into.durable(sha)).toList();
        return lacking.isEmpty()
                ? just(Optional.empty())
                : look(fork, lacking)
                        .map(found -> new Plan(found.placement().target(), into.placement(), found.byHolder(lacking)))
                        .map(Optional::of);
    }

    /** Housekeeping is scheduled first, so that it finds the copied objects even if the write is refused or never comes. */
    private Uni<Void> carryOut(Plan plan) {
        return Loops.each(
                plan.byHolder().entrySet(),
                held -> catalog.housekeepWithin(database, plan.into().id(), HOUSEKEEP_WITHIN)
                        .chain(() -> spreader.toMajority(plan.into(), held.getValue(), plan.fork(), held.getKey())));
    }

    private Uni<ObjectSurvey> look(RepositoryId id, List<Sha> shas) {
        return catalog.placement(id).chain(placement -> surveyor.look(placement, shas));
    }
}
