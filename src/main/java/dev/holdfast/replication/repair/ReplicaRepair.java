package dev.holdfast.replication.repair;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.deferred;
import dev.holdfast.disk.replica.ReplicaFactory;
import dev.holdfast.disk.replica.ReplicaFactory.Occupant;
import dev.holdfast.disk.salvage.ReplicaInspection;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.async.SingleFlight;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.Converger;
import dev.holdfast.replication.JobWaker;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.replication.PullHandler;
import dev.holdfast.replication.ReplicaSeeder;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.pins.PinQueries;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;

/** Checks this node's replica in full. A corrupt one is replaced with a copy of a current one, or salvaged if there is none. */
@Singleton
public class ReplicaRepair {
    private final SingleFlight<RepositoryId, Void> flights = new SingleFlight<>();
    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final Converger converger;
    private final RefAudit audit;
    private final ReplicaSeeder seeder;
    private final ReplicaSalvager salvager;
    private final LocalReplicas localReplicas;
    private final JobWaker jobWaker;
    private final PinQueries pins;
    private final ClusterStorage storages;
    private final String self;

    ReplicaRepair(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            Converger converger,
            RefAudit audit,
            ReplicaSeeder seeder,
            ReplicaSalvager salvager,
            LocalReplicas localReplicas,
            JobWaker jobWaker,
            PinQueries pins,
            ClusterStorage storages,
            Membership membership) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.converger = converger;
        this.audit = audit;
        this.seeder = seeder;
        this.salvager = salvager;
        this.localReplicas = localReplicas;
        this.jobWaker = jobWaker;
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
                .call(() -> salvager.forgetLoss(id))
                .call(() -> replicas.verified(database, id, self, begunAt))
                .chain(wasCorrupt -> wasCorrupt
                        ? jobWaker.replicaMended(id)
                        : done());
    }

    /** The objects are read even if the refs already show damage, since a salvage must know every damaged pack. */
    private Uni<Void> inspect(ReplicaTarget target) {
        Uni<Boolean> objects = deferred(() -> localReplicas.transfer(target, replica -> {
                    ReplicaInspection.run(replica);
                    return true;
                }));
        return converger
                .reach(target)
                .call(() -> audit.run(target))
                .onFailure(Problem.is(ErrorCode.CORRUPT))
                .recoverWithUni(damage -> objects.chain(() -> Problem.of(damage).uni()))
                .call(() -> objects)
                .call(() -> localReplicas.transfer(target, replica -> {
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
                    ? salvager.run(placement.target(), noGoodCopy)
                    : handOver(placement).chain(occupant -> seeder.copy(placement, occupant, noGoodCopy));
            return mended.chain(() -> inspect(placement.target()));
        });
    }

    /** The commit of an unwritten pin may exist only here. Unless the others could take all such, the directory is not obsolete. */
    private Uni<Occupant> handOver(Placement placement) {
        ReplicaTarget target = placement.target();
        return pins.awaited(database, placement.id())
                .chain(shas -> Loops.each(
                                shas.isEmpty() ? List.<String>of() : placement.nodes(placement::isCurrent),
                                peer -> storages.run(
                                        peer, new PullHandler.Fetch(target, shas, target, self), Storage.Done.class))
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
