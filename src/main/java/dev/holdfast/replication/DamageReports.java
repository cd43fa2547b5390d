package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.done;
import dev.holdfast.disk.Damage;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.replication.repair.ReplicationJob;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.jobs.JobQueue;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Optional;
import org.jboss.logging.Logger;

/** Records what this node finds wrong with its replicas, and has them repaired. */
@Singleton
public class DamageReports {
    private final RateLimitedLog quiet = new RateLimitedLog(DamageReports.class);
    private final Database database;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final JobQueue jobs;
    private final Membership membership;
    private final MeterRegistry metrics;

    DamageReports(
            Database database,
            Catalog catalog,
            ReplicasTable replicas,
            JobQueue jobs,
            Membership membership,
            MeterRegistry metrics) {
        this.database = database;
        this.catalog = catalog;
        this.replicas = replicas;
        this.jobs = jobs;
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
        return quiet.survive(
                "Recording damage",
                recorded.invoke(news -> news.ifPresent(state -> {
                    metrics.counter("holdfast.replica.damage", "state", state.label())
                            .increment();
                    quiet.log(Logger.Level.ERROR, state.label(), damage::detail);
                })));
    }

    /** A corrupt replica may still pass Prepare, so no write that took it for sound may commit. */
    private Uni<Optional<ReplicaState>> recordCorrupt(Sql transaction, RepositoryId id) {
        return catalog.lock(transaction, id)
                .chain(() -> record(transaction, id, ReplicaState.CORRUPT))
                .call(news -> news.isPresent()
                        ? catalog.raiseFence(transaction, id)
                        : done());
    }

    private Uni<Optional<ReplicaState>> record(Sql transaction, RepositoryId id, ReplicaState found) {
        return replicas.damaged(transaction, id, membership.self(), found)
                .call(news -> news.filter(state -> state != ReplicaState.AHEAD).isPresent()
                        ? jobs.enqueue(transaction, ReplicationJob.job(id, membership.self()), Duration.ZERO)
                        : done());
    }
}
