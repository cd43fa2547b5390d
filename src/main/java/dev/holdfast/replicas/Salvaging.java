package dev.holdfast.replicas;

import dev.holdfast.catalog.Losses;
import dev.holdfast.db.Database;
import dev.holdfast.nodes.Membership;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.Problem;
import dev.holdfast.storage.Damage;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Salvage;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;

/** Has this node's corrupt replica {@linkplain Salvage salvaged}, and records what it has lost. */
@Singleton
class Salvaging {
    private final Database database;
    private final Losses losses;
    private final RetainedSet retained;
    private final Disks disks;
    private final String self;

    Salvaging(Database database, Losses losses, RetainedSet retained, Disks disks, Membership membership) {
        this.database = database;
        this.losses = losses;
        this.retained = retained;
        this.disks = disks;
        this.self = membership.self();
    }

    /** Succeeds if the replica is whole again. Otherwise it fails with {@code noGoodCopy}, and says what is lost. */
    Uni<Void> run(Target target, Problem noGoodCopy) {
        RepositoryId id = target.id();
        return disks.transfer(
                        target, replica -> Salvage.run(replica, self, retained.source(id, Duration.ZERO, Instant.MAX)))
                .onFailure(Damage.class)
                .transform(cannotBeOpened -> noGoodCopy)
                .chain(loss -> loss.isEmpty()
                        ? Uni.createFrom().voidItem()
                        : losses.record(database, id, loss.get())
                                .chain(() -> Cause.UNAVAILABLE
                                        .because(noGoodCopy.detail() + " "
                                                + loss.get().summary(id))
                                        .uni()));
    }

    /** For a replica that has passed verification. */
    Uni<Void> forgetLoss(RepositoryId id) {
        return losses.clear(database, id, self);
    }
}
