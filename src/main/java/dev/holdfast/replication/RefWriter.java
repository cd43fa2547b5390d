package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.inBackground;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.Advance;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.time.Duration;

/**
 * Writes committed changes of refs to this node's replicas. The changes wait in the {@link RefBacklog} for a moment, so that many
 * generations can share one write to the disk. Work that needs them sooner writes them itself, in {@link FreshReplicas}.
 */
@Singleton
public class RefWriter {
    private static final Duration DELAY = Duration.ofMillis(20);

    private final RefBacklog backlog;
    private final FreshReplicas freshReplicas;
    private final Vertx vertx;

    RefWriter(RefBacklog backlog, FreshReplicas freshReplicas, Vertx vertx) {
        this.backlog = backlog;
        this.freshReplicas = freshReplicas;
        this.vertx = vertx;
    }

    /** Has the changes that lead to the target's version written soon. */
    public void writeSoon(Advance advance, ReplicaTarget target) {
        if (backlog.add(advance, target)) {
            schedule(target.id());
        }
    }

    /** Whether no change waits to be written. */
    public boolean idle() {
        return backlog.isEmpty();
    }

    private void schedule(RepositoryId id) {
        vertx.setTimer(DELAY.toMillis(), timer -> inBackground(whenPresent(backlog.end(id), this::write)));
    }

    /** A replica that fails here converges before it is used again. */
    private Uni<Void> write(ReplicaTarget target) {
        return ignoringFailure(freshReplicas.call(target, OpenReplica::stamp)).invoke(() -> {
            if (backlog.dropThrough(target)) {
                schedule(target.id());
            }
        });
    }
}
