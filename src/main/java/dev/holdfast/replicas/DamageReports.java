package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Replicas;
import dev.holdfast.db.Database;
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
        Uni<Optional<ReplicaState>> recorded = database.transaction(transaction -> replicas.damaged(
                        transaction, id, membership.self(), damage.state())
                .call(news -> news.filter(state -> state != ReplicaState.AHEAD).isPresent()
                        ? jobs.enqueue(transaction, Replication.job(id, membership.self()), Duration.ZERO)
                        : Uni.createFrom().voidItem()));
        return quiet.survive(
                "Recording damage",
                recorded.invoke(news -> news.ifPresent(state -> {
                            metrics.counter("holdfast.replica.damage", "state", state.label())
                                    .increment();
                            quiet.log(Logger.Level.ERROR, state.label(), damage::detail);
                        }))
                        // A corrupt replica may still pass Prepare, so no write that took it for sound may count on it.
                        .call(news -> news.equals(Optional.of(ReplicaState.CORRUPT))
                                ? catalog.raiseFence(database, id)
                                : Uni.createFrom().voidItem())
                        .replaceWithVoid());
    }
}
