package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.inBackground;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.Advance;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.platform.config.Settings;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Writes deferred changes of refs to this node's replicas. The changes wait in a {@link RefBacklog} for a moment, so that many generations
 * can share one write to the disk. {@link FreshReplicas} has them written sooner for work that needs them.
 */
@Singleton
public class DeferredRefs {
    private static final Duration DELAY = Duration.ofMillis(20);

    private final RefBacklog backlog = new RefBacklog();
    private final LocalReplicas localReplicas;
    private final Vertx vertx;
    private final Duration deadline;

    DeferredRefs(LocalReplicas localReplicas, Vertx vertx, Settings settings) {
        this.localReplicas = localReplicas;
        this.vertx = vertx;
        this.deadline = settings.storage().timeout();
    }

    /** Has the changes that lead to the target's version written soon. */
    public void add(Advance advance, ReplicaTarget target) {
        if (backlog.add(advance, target)) {
            writeSoon(target.id());
        }
    }

    /** Whether no change waits to be written. */
    public boolean isEmpty() {
        return backlog.isEmpty();
    }

    /** Blocks. Writes the waiting changes, if they lead the replica to the target's version. Tells whether it is at that version now. */
    boolean write(OpenReplica replica, ReplicaTarget target) throws IOException {
        if (backlog.between(replica.stamp().version(), target).isPresent()) {
            replica.lock().run(() -> {
                Version from = replica.stamp().version();
                Optional<List<RefChange>> changes = backlog.between(from, target);
                if (changes.isPresent()) {
                    replica.advance(from, target.version(), changes.get());
                }
            });
        }
        return replica.isAt(target.version());
    }

    /** Blocks. Whether the replica has all objects of the target's version, and lacks only refs that wait here. */
    boolean lacksOnlyThese(OpenReplica replica, ReplicaTarget target) throws IOException {
        Version from = replica.stamp().version();
        Optional<List<RefChange>> changes = backlog.between(from, target);
        return changes.isPresent()
                && replica.isAt(from)
                && replica.objects()
                        .unindexed(RefChange.newValues(changes.get()))
                        .isEmpty();
    }

    private void writeSoon(RepositoryId id) {
        vertx.setTimer(DELAY.toMillis(), timer -> inBackground(whenPresent(backlog.end(id), this::writeOrDrop)));
    }

    /** A replica that cannot take the changes converges before it is used again, and any damage is reported then. */
    private Uni<Void> writeOrDrop(ReplicaTarget target) {
        Uni<Boolean> written = localReplicas.attempt(target, replica -> write(replica, target));
        return ignoringFailure(written.ifNoItem().after(deadline).fail()).invoke(() -> {
            if (backlog.dropThrough(target)) {
                writeSoon(target.id());
            }
        });
    }
}
