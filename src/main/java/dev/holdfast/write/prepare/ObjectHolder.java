package dev.holdfast.write.prepare;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.inBackground;

import dev.holdfast.disk.replica.WriteHolds;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.store.catalog.Catalog;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;

/** Keeps the objects that a write relies on from being pruned while the write is in flight. */
@Singleton
public class ObjectHolder implements Storage.CallHandler<ObjectHolder.Hold, Storage.Done> {
    private static final Duration RENEW_EVERY = WriteHolds.LIFETIME.dividedBy(4);

    private final RateLimitedLog log = new RateLimitedLog(ObjectHolder.class);
    private final Vertx vertx;
    private final Database database;
    private final Catalog catalog;
    private final ClusterStorage storages;
    private final LocalReplicas localReplicas;

    ObjectHolder(
            Vertx vertx, Database database, Catalog catalog, ClusterStorage storages, LocalReplicas localReplicas) {
        this.vertx = vertx;
        this.database = database;
        this.catalog = catalog;
        this.storages = storages;
        this.localReplicas = localReplicas;
    }

    /** Asks a replica to keep these objects and all that they reach, even if they arrive only later. */
    @Storage.WireName("Hold")
    public record Hold(ReplicaTarget target, UUID write, List<Sha> objects) implements Storage.Call<Storage.Done> {}

    @Override
    public Uni<Storage.Done> handle(Hold call) {
        return localReplicas.call(call.target(), replica -> {
            replica.writeHolds().hold(call.write(), call.objects());
            return new Storage.Done();
        });
    }

    /** Runs the work while every replica that answers holds the objects. The work must itself check that they exist. */
    public <T> Uni<T> holding(RepositoryId id, List<Sha> objects, Supplier<Uni<T>> work) {
        if (objects.isEmpty()) {
            return work.get();
        }
        UUID write = UUID.randomUUID();
        return catalog.placement(id).chain(placement -> {
            List<String> nodes = ObjectSurveyor.participants(placement);
            Hold hold = new Hold(placement.target(), write, objects);
            return renewAndRelease(
                    storages.ask(nodes, hold).chain(work::get),
                    () -> storages.ask(nodes, hold),
                    () -> nodes.forEach(node -> release(node, placement.target(), write)));
        });
    }

    /** Runs the work while the node keeps the hold that its replica has taken, or is about to take, for this write. Then ends the hold. */
    public <T> Uni<T> renewing(String node, ReplicaTarget target, UUID write, Uni<T> work) {
        return renewAndRelease(
                work,
                () -> storages.of(node).call(new RenewHoldHandler.RenewHold(target, write)),
                () -> release(node, target, write));
    }

    private <T> Uni<T> renewAndRelease(Uni<T> work, Supplier<Uni<?>> renew, Runnable release) {
        return deferred(() -> {
            long renewal = vertx.setPeriodic(RENEW_EVERY.toMillis(), tick -> inBackground(renew.get()));
            return work.eventually(() -> {
                vertx.cancelTimer(renewal);
                release.run();
            });
        });
    }

    /** Has new objects pruned in time if no ref comes to reach them. Housekeeping is otherwise due only after a ref has changed. */
    public Uni<Void> scheduleHousekeeping(RepositoryId id) {
        return catalog.housekeepWithin(database, id, Duration.ofDays(1));
    }

    /** As {@link #scheduleHousekeeping}, for the objects of a refused write. Does not wait. */
    public void abandonObjects(RepositoryId id) {
        log.start("Scheduling housekeeping", scheduleHousekeeping(id));
    }

    /** Ends a hold without waiting for the replica. A hold that is not released expires. */
    private void release(String node, ReplicaTarget target, UUID write) {
        log.start("Ending a write", storages.of(node).call(new ReleaseHoldHandler.ReleaseHold(target, write)));
    }
}
