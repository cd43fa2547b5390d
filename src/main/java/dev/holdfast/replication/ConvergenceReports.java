package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.done;
import dev.holdfast.disk.Damage;
import dev.holdfast.disk.Stamp;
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

/** Tells the catalog how this node's convergence of a replica went. */
@Singleton
class ConvergenceReports {
    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final DamageReports reports;
    private final JobWaker jobWaker;
    private final String self;

    ConvergenceReports(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            DamageReports reports,
            JobWaker jobWaker,
            Membership membership) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.reports = reports;
        this.jobWaker = jobWaker;
        this.self = membership.self();
    }

    Replica own(Placement placement) {
        return placement
                .on(self)
                .orElseThrow(() -> Cause.UNAVAILABLE.because(
                        "The node " + self + " has no replica of repository " + placement.id() + "."));
    }

    Uni<Void> reached(Placement placement, Version version) {
        Replica own = own(placement);
        boolean mended = own.state() == ReplicaState.MISSING || own.state() == ReplicaState.AHEAD;
        Uni<Void> recorded = mended || own.generation() < version.generation()
                ? replicas.converged(database, placement.id(), self, version.generation())
                : done();
        return recorded.call(() -> own.assigned() && !own.voting()
                        ? enfranchise(placement.id())
                        : done())
                .call(() -> mended
                        ? jobWaker.replicaMended(placement.id())
                        : done());
    }

    <T> Uni<T> ahead(Placement placement, Stamp stamp) {
        // The standing of a deleted repository's version is unknown too, and that is no damage.
        return catalog.get(placement.id())
                .chain(() -> fail(
                        new Damage(
                                ReplicaState.AHEAD,
                                placement.id(),
                                "it holds a generation " + stamp.version().generation()
                                        + " that the database never issued, as after a restore"),
                        placement));
    }

    /**
     * The objects could not be had. A corrupt replica takes in none, so it must be repaired before it can catch up. Otherwise no
     * other replica could give them, and if this one was to have them, it has lost them.
     */
    <T> Uni<T> stuck(Placement placement) {
        if (own(placement).state() == ReplicaState.CORRUPT) {
            return new Damage(ReplicaState.CORRUPT, placement.id(), "it is too damaged to catch up").uni();
        }
        if (placement.isCurrent(own(placement))) {
            return fail(
                    new Damage(ReplicaState.CORRUPT, placement.id(), "it lacks objects that its refs need"), placement);
        }
        return Cause.UNAVAILABLE
                .because("No reachable replica of repository " + placement.id() + " has its newest objects.")
                .uni();
    }

    private <T> Uni<T> fail(Damage damage, Placement placement) {
        return reports.report(placement.id(), damage).chain(damage::uni);
    }

    /** A new voter changes what a majority is, so writes in flight start again. */
    private Uni<Void> enfranchise(RepositoryId id) {
        return database.transaction(transaction -> catalog.lock(transaction, id)
                .chain(() -> replicas.enfranchise(transaction, id, self))
                .chain(changed -> changed
                        ? catalog.raiseFence(transaction, id)
                        : done()));
    }
}
