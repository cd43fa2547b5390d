package dev.holdfast.replication.repair;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.replica.ReplicaFactory;
import dev.holdfast.disk.replica.ReplicaFactory.IfDirectoryExists;
import dev.holdfast.disk.replica.Retention;
import dev.holdfast.disk.salvage.ReplicaInspection;
import dev.holdfast.disk.salvage.Salvage;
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
import dev.holdfast.replication.LocalRelatives;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.replication.PullHandler;
import dev.holdfast.replication.ReplicaSeeder;
import dev.holdfast.replication.RetainedSet;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.LossesTable;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.pins.PinQueries;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Verifies this node's replica, and repairs it if it is corrupt: with the intact files of a relative on this disk, else by copying a
 * current replica, else by salvage.
 */
@Singleton
public class ReplicaRepair {
    private final SingleFlight<RepositoryId, Void> flights = new SingleFlight<>();
    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final Converger converger;
    private final RefAudit audit;
    private final ReplicaSeeder seeder;
    private final LossesTable losses;
    private final RetainedSet retained;
    private final LocalReplicas localReplicas;
    private final LocalRelatives relatives;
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
            LossesTable losses,
            RetainedSet retained,
            LocalReplicas localReplicas,
            LocalRelatives relatives,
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
        this.losses = losses;
        this.retained = retained;
        this.localReplicas = localReplicas;
        this.relatives = relatives;
        this.jobWaker = jobWaker;
        this.pins = pins;
        this.storages = storages;
        this.self = membership.self();
    }

    /** Succeeds once the replica is sound. If no good copy can be had, the failure is {@code unavailable}, so that a job tries again. */
    public Uni<Void> verify(RepositoryId id) {
        return flights.join(id, () -> database.now().chain(begunAt -> verify(id, begunAt)));
    }

    private Uni<Void> verify(RepositoryId id, Instant begunAt) {
        return catalog.placement(id)
                .chain(placement -> inspect(placement.target())
                        .replaceWith(isCorrupt(placement))
                        .onFailure(Problem.is(ErrorCode.CORRUPT))
                        .recoverWithUni(damage -> mend(id, Problem.of(damage)).replaceWith(true)))
                .call(() -> losses.clear(database, id, self))
                .call(() -> replicas.verified(database, id, self, begunAt))
                .chain(wasCorrupt -> when(wasCorrupt, () -> jobWaker.replicaMended(id)));
    }

    /** The objects are read even if the refs already show damage, since a salvage must know every damaged pack. */
    private Uni<Void> inspect(ReplicaTarget target) {
        Uni<Boolean> checkObjects = deferred(() -> localReplicas.transfer(target, replica -> {
            ReplicaInspection.run(replica);
            return true;
        }));
        return converger
                .reach(target)
                .call(() -> audit.run(target))
                .onFailure(Problem.is(ErrorCode.CORRUPT))
                .recoverWithUni(damage -> checkObjects.chain(Problem.of(damage)::uni))
                .call(() -> checkObjects)
                .call(() -> localReplicas.transfer(target, replica -> {
                    ReplicaFactory.deleteReplaced(replica);
                    return true;
                }));
    }

    /** The replica may be replaced: converging has shown that it is not ahead. If its stamp is unreadable, it is only set aside. */
    private Uni<Void> mend(RepositoryId id, Problem damage) {
        Problem noGoodCopy = Cause.UNAVAILABLE.because(damage.detail() + " There is no current replica to copy.");
        return catalog.placement(id).chain(placement -> {
            if (!isCorrupt(placement)) {
                return noGoodCopy.uni();
            }
            return mendFromRelatives(placement)
                    .chain(mended -> when(!mended, () -> replaceOrSalvage(placement, noGoodCopy)));
        });
    }

    /** Tells whether the replica is sound again. */
    private Uni<Boolean> mendFromRelatives(Placement placement) {
        return relatives
                .repair(placement.repository())
                .call(replaced -> when(replaced, () -> inspect(placement.target())))
                .onFailure(Problem.is(ErrorCode.CORRUPT))
                .recoverWithItem(false);
    }

    /** Relatives that salvage the same pack write the same new one, which they then share. */
    private Uni<Void> replaceOrSalvage(Placement placement, Problem noGoodCopy) {
        Uni<Void> mended = placement.nodes(placement::isCurrent).isEmpty()
                ? salvage(placement.target(), noGoodCopy).eventually(() -> relatives.relink(placement.repository()))
                : handOver(placement).chain(occupant -> seeder.copy(placement, occupant, noGoodCopy));
        return mended.chain(() -> inspect(placement.target()));
    }

    /** Runs a {@link Salvage}, and succeeds if nothing is lost. Otherwise records the loss, and adds its summary to {@code noGoodCopy}. */
    private Uni<Void> salvage(ReplicaTarget target, Problem noGoodCopy) {
        RepositoryId id = target.id();
        Retention.Source source = retained.source(id, Duration.ZERO, Instant.MAX);
        return localReplicas
                .transfer(target, replica -> Salvage.run(replica, self, source))
                .onFailure(Damage.class)
                .transform(cannotBeOpened -> noGoodCopy)
                .call(lost -> whenPresent(lost, loss -> losses.record(database, id, loss)))
                .map(lost -> lost.map(loss -> noGoodCopy.detail() + " " + loss.summary(id)))
                .chain(detail -> failIf(detail.isPresent(), () -> Cause.UNAVAILABLE.because(detail.orElseThrow())));
    }

    /**
     * Has the current replicas fetch the commits of unwritten pins, which may exist only here. Tells what to do with the corrupt directory:
     * it is obsolete if they all succeeded, and must otherwise be set aside.
     */
    private Uni<IfDirectoryExists> handOver(Placement placement) {
        ReplicaTarget target = placement.target();
        return pins.awaited(database, placement.id()).chain(shas -> {
            PullHandler.Fetch fetch = new PullHandler.Fetch(target, shas, target, self);
            List<String> peers = shas.isEmpty() ? List.of() : placement.nodes(placement::isCurrent);
            return Loops.each(peers, peer -> storages.run(peer, fetch, Storage.Done.class))
                    .replaceWith(IfDirectoryExists.OBSOLETE)
                    .onFailure()
                    .recoverWithItem(IfDirectoryExists.SET_ASIDE);
        });
    }

    private boolean isCorrupt(Placement placement) {
        return placement.nodes(own -> own.state() == ReplicaState.CORRUPT).contains(self);
    }
}
