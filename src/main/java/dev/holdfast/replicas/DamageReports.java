package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Replicas;
import dev.holdfast.db.Database;
import dev.holdfast.db.Sql;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.nodes.Membership;
import dev.holdfast.problem.QuietLog;
import dev.holdfast.storage.Damage;
import dev.holdfast.storage.ReplicaState;
import dev.holdfast.storage.RepositoryId;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Optional;
import org.jboss.logging.Logger;

/** Records what this node finds wrong with its replicas, and has them repaired. */
@Singleton
public class DamageReports {
    private final QuietLog quiet = new QuietLog(DamageReports.class);
    private final Database database;
    private final Catalog catalog;
    private final Replicas replicas;
    private final Jobs jobs;
    private final Membership membership;
    private final MeterRegistry metrics;

    DamageReports(
            Database database,
            Catalog catalog,
            Replicas replicas,
            Jobs jobs,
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
            return Uni.createFrom().voidItem();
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
                        : Uni.createFrom().voidItem());
    }

    private Uni<Optional<ReplicaState>> record(Sql transaction, RepositoryId id, ReplicaState found) {
        return replicas.damaged(transaction, id, membership.self(), found)
                .call(news -> news.filter(state -> state != ReplicaState.AHEAD).isPresent()
                        ? jobs.enqueue(transaction, Replication.job(id, membership.self()), Duration.ZERO)
                        : Uni.createFrom().voidItem());
    }
}
