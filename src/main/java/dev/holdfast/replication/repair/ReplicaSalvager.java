package dev.holdfast.replication.repair;

import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.salvage.Salvage;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.replication.RetainedSet;
import dev.holdfast.store.catalog.LossesTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;

/** Runs a {@link Salvage} on this node's corrupt replica, and records what the replica has lost. */
@Singleton
class ReplicaSalvager {
    private final Database database;
    private final LossesTable losses;
    private final RetainedSet retained;
    private final LocalReplicas localReplicas;
    private final String self;

    ReplicaSalvager(
            Database database,
            LossesTable losses,
            RetainedSet retained,
            LocalReplicas localReplicas,
            Membership membership) {
        this.database = database;
        this.losses = losses;
        this.retained = retained;
        this.localReplicas = localReplicas;
        this.self = membership.self();
    }

    /** Succeeds if nothing is lost. Otherwise fails with {@code noGoodCopy}, and adds a summary of the loss. */
    Uni<Void> run(ReplicaTarget target, Problem noGoodCopy) {
        RepositoryId id = target.id();
        return localReplicas
                .transfer(
                        target, replica -> Salvage.run(replica, self, retained.source(id, Duration.ZERO, Instant.MAX)))
                .onFailure(Damage.class)
                .transform(cannotBeOpened -> noGoodCopy)
                .chain(result -> whenPresent(
                        result,
                        loss -> losses.record(database, id, loss)
                                .chain(() -> Cause.UNAVAILABLE
                                        .because(noGoodCopy.detail() + " " + loss.summary(id))
                                        .uni())));
    }

    /** Clears the record of a loss, once the replica has passed verification. */
    Uni<Void> forgetLoss(RepositoryId id) {
        return losses.clear(database, id, self);
    }
}
