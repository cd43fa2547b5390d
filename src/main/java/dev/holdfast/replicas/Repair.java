package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Placement;
import dev.holdfast.catalog.Replicas;
import dev.holdfast.db.Database;
import dev.holdfast.db.Loops;
import dev.holdfast.nodes.Membership;
import dev.holdfast.pins.PinQueries;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.storage.Inspection;
import dev.holdfast.storage.ReplicaFactory;
import dev.holdfast.storage.ReplicaFactory.Occupant;
import dev.holdfast.storage.ReplicaState;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Storages;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;

/** Checks this node's replica in full. A corrupt one is replaced with a copy of a current one, or salvaged if there is none. */
@Singleton
public class Repair {
    private final SingleFlight<RepositoryId, Void> flights = new SingleFlight<>();
    private final Database database;
    private final Catalog catalog;
    private final Replicas replicas;
    private final Converger converger;
    private final RefAudit audit;
    private final Seeding seeding;
    private final Salvaging salvaging;
    private final Disks disks;
    private final Recovery recovery;
    private final PinQueries pins;
    private final Storages storages;
    private final String self;

    Repair(
            Database database,
            Catalog catalog,
            Replicas replicas,
            Converger converger,
            RefAudit audit,
            Seeding seeding,
            Salvaging salvaging,
            Disks disks,
            Recovery recovery,
            PinQueries pins,
            Storages storages,
            Membership membership) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.converger = converger;
        this.audit = audit;
        this.seeding = seeding;
        this.salvaging = salvaging;
        this.disks = disks;
        this.recovery = recovery;
        this.pins = pins;
        this.storages = storages;
        this.self = membership.self();
    }

    /** Succeeds once the replica is sound. With no good copy to be had it fails as {@code unavailable}, so that it is tried again. */
    public Uni<Void> verify(RepositoryId id) {
        return flights.join(
                id,
                () -> database.now()
                        .chain(begunAt -> catalog.placement(id).chain(placement -> verify(placement, begunAt))));
    }

    private Uni<Void> verify(Placement placement, Instant begunAt) {
        RepositoryId id = placement.id();
        return inspect(placement.target())
                .replaceWith(isCorrupt(placement))
                .onFailure(Problem.is(ErrorCode.CORRUPT))
                .recoverWithUni(damage -> mend(id, Problem.of(damage)).replaceWith(true))
                .call(() -> salvaging.forgetLoss(id))
                .call(() -> replicas.verified(database, id, self, begunAt))
                .chain(wasCorrupt -> wasCorrupt
                        ? recovery.replicaMended(id)
                        : Uni.createFrom().voidItem());
    }

    /** The objects are read even if the refs already show damage, since a salvage must know every damaged pack. */
    private Uni<Void> inspect(Target target) {
        Uni<Boolean> objects = Uni.createFrom()
                .deferred(() -> disks.transfer(target, replica -> {
                    Inspection.run(replica);
                    return true;
                }));
        return converger
                .reach(target)
                .call(() -> audit.run(target))
                .onFailure(Problem.is(ErrorCode.CORRUPT))
                .recoverWithUni(damage -> objects.chain(() -> Problem.of(damage).uni()))
                .call(() -> objects)
                .call(() -> disks.transfer(target, replica -> {
                    ReplicaFactory.deleteReplaced(replica);
                    return true;
                }));
    }

    /** Converging has shown that the replica is not ahead, or that its stamp is unreadable, in which case it is only moved aside. */
    private Uni<Void> mend(RepositoryId id, Problem damage) {
        Problem noGoodCopy = Cause.UNAVAILABLE.because(damage.detail() + " There is no current replica to copy.");
        return catalog.placement(id).chain(placement -> {
            if (!isCorrupt(placement)) {
                return noGoodCopy.uni();
            }
            Uni<Void> mended = placement.nodes(placement::isCurrent).isEmpty()
                    ? salvaging.run(placement.target(), noGoodCopy)
                    : handOver(placement).chain(occupant -> seeding.copy(placement, occupant, noGoodCopy));
            return mended.chain(() -> inspect(placement.target()));
        });
    }

    /** The commit of an unwritten pin may exist only here. Unless the others could take all such, the directory is not obsolete. */
    private Uni<Occupant> handOver(Placement placement) {
        Target target = placement.target();
        return pins.awaited(database, placement.id())
                .chain(shas -> Loops.each(
                                shas.isEmpty() ? List.<String>of() : placement.nodes(placement::isCurrent),
                                peer -> storages.run(
                                        peer, new Fetching.Fetch(target, shas, target, self), Storage.Done.class))
                        .replaceWith(Occupant.OBSOLETE)
                        .onFailure()
                        .recoverWithItem(Occupant.SET_ASIDE));
    }

    private boolean isCorrupt(Placement placement) {
        return placement
                .on(self)
                .filter(own -> own.state() == ReplicaState.CORRUPT)
                .isPresent();
    }
}
