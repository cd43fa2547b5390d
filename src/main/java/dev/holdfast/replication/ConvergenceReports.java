package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.Damage;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.ReplicasTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Optional;

/** Records in the catalog how a run of the {@link Converger} ended. */
@Singleton
class ConvergenceReports {
    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final DamageReports damageReports;
    private final JobWaker jobWaker;
    private final String self;

    ConvergenceReports(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            DamageReports damageReports,
            JobWaker jobWaker,
            Membership membership) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.damageReports = damageReports;
        this.jobWaker = jobWaker;
        this.self = membership.self();
    }

    Replica own(Placement placement) {
        Optional<Replica> own = placement.on(self);
        return own.orElseThrow(() -> Cause.UNAVAILABLE.because(
                "The node " + self + " has no replica of repository " + placement.id() + "."));
    }

    Uni<Void> reached(Placement placement, Version version) {
        Replica own = own(placement);
        boolean mended = own.state() == ReplicaState.MISSING || own.state() == ReplicaState.AHEAD;
        boolean changed = mended || own.generation() < version.generation();
        return when(changed, () -> replicas.converged(database, placement.id(), self, version.generation()))
                .call(() -> when(own.assigned() && !own.voting(), () -> becomeVoter(placement.id())))
                .call(() -> when(mended, () -> jobWaker.replicaMended(placement.id())));
    }

    /**
     * Reports the replica as ahead, and fails. A deleted repository's version is unknown too, but is no damage, so that is checked first.
     */
    <T> Uni<T> ahead(RepositoryId id, Version held) {
        return catalog.get(id).chain(() -> damageReports.reportAndFail(id, Damage.neverIssued(id, held.generation())));
    }

    /**
     * Fails with the reason why every try left objects lacking. A corrupt replica takes in no objects, so it must be repaired first. A
     * current replica should have had the objects, so it has lost them. In any other case, no peer could supply them.
     */
    <T> Uni<T> stuck(Placement placement) {
        RepositoryId id = placement.id();
        if (own(placement).state() == ReplicaState.CORRUPT) {
            return new Damage(ReplicaState.CORRUPT, id, "it is too damaged to catch up").uni();
        }
        return placement.isCurrent(own(placement))
                ? damageReports.reportAndFail(
                        id, new Damage(ReplicaState.CORRUPT, id, "it lacks objects that its refs need"))
                : ReplicaFailures.objectsUnreachable(id).uni();
    }

    /** A new voter changes what a majority is, so the fence is raised to make writes in flight prepare again. */
    private Uni<Void> becomeVoter(RepositoryId id) {
        return database.transaction(transaction -> catalog.lock(transaction, id)
                .chain(() -> replicas.grantVote(transaction, id, self))
                .chain(changed -> when(changed, () -> catalog.raiseFence(transaction, id))));
    }
}
