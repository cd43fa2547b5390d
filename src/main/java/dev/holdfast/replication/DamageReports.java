package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.disk.Damage;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jboss.logging.Logger;

/** Records the damage that this node finds in its replicas, and enqueues their repair. */
@Singleton
public class DamageReports {
    private final RateLimitedLog log = new RateLimitedLog(DamageReports.class);
    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final JobQueue jobs;
    private final LocalRelatives relatives;
    private final Membership membership;
    private final MeterRegistry metrics;

    DamageReports(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            JobQueue jobs,
            LocalRelatives relatives,
            Membership membership,
            MeterRegistry metrics) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.jobs = jobs;
        this.relatives = relatives;
        this.membership = membership;
        this.metrics = metrics;
    }

    /** Records the failure if it is {@link Damage}. Never fails. */
    public Uni<Void> report(RepositoryId id, Throwable failure) {
        if (!(failure instanceof Damage damage)) {
            return done();
        }
        Uni<Optional<ReplicaState>> recorded =
                database.transaction(transaction -> damage.state() == ReplicaState.CORRUPT
                        ? recordCorrupt(transaction, id)
                        : record(transaction, id, damage.state()));
        Consumer<ReplicaState> announce = state -> {
            metrics.counter("holdfast.replica.damage", "state", state.label()).increment();
            log.log(Logger.Level.ERROR, state.label(), damage::detail);
        };
        return log.survive("Recording damage", recorded.invoke(newState -> newState.ifPresent(announce)));
    }

    <T> Uni<T> reportAndFail(RepositoryId id, Damage damage) {
        return report(id, damage).chain(damage::uni);
    }

    /**
     * A corrupt replica may still pass Prepare. So the fence is raised, and no write that took the replica for sound can commit. Its
     * relatives are checked too, since they may link the damaged file.
     */
    private Uni<Optional<ReplicaState>> recordCorrupt(Sql transaction, RepositoryId id) {
        return catalog.lock(transaction, id)
                .chain(locked -> record(transaction, id, ReplicaState.CORRUPT)
                        .call(newState -> whenPresent(newState, state -> catalog.raiseFence(transaction, id)))
                        .call(newState -> whenPresent(
                                newState, state -> relatives.checkNetwork(transaction, locked.repository()))));
    }

    /** Gives the replica's new state, if the state has changed. A replica that is ahead is not repaired, but waits for an operator. */
    private Uni<Optional<ReplicaState>> record(Sql transaction, RepositoryId id, ReplicaState found) {
        JobKey repair = ReplicaJobs.replication(id, membership.self());
        return replicas.damaged(transaction, id, membership.self(), found)
                .call(newState -> whenPresent(
                        newState.filter(state -> state != ReplicaState.AHEAD),
                        state -> jobs.enqueue(transaction, repair, Duration.ZERO)));
    }
}
