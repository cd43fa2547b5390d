package dev.holdfast.app.operations;

import static dev.holdfast.app.operations.HealthChecks.downOnFailure;
import static dev.holdfast.platform.async.Unis.block;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.nodes.Node;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Startup;

/**
 * A startup check that is down until this node's replicas have the writes that they missed while it was away, and then stays up. A
 * rollout that waits for the check does not stop the next node too early. The check waits only for writes that a running node can supply,
 * and only for {@link #MAX_WAIT}, so that one repository's trouble does not keep the node out of service.
 */
@Startup
@Singleton
class CatchUpHealth implements AsyncHealthCheck {
    private static final String NAME = "caught_up";
    private static final Duration MAX_WAIT = Duration.ofMinutes(2);

    private final Database database;
    private final ReplicasTable replicas;
    private final Membership membership;
    private volatile Instant startedAt = Instant.EPOCH;
    private volatile long givesUpAt;
    private volatile boolean caughtUp;

    CatchUpHealth(Database database, ReplicasTable replicas, Membership membership) {
        this.database = database;
        this.replicas = replicas;
        this.membership = membership;
    }

    /** Runs on the main thread, once the node has joined. */
    void start(@Observes @Priority(20) StartupEvent start) {
        givesUpAt = System.nanoTime() + MAX_WAIT.toNanos();
        caughtUp = !membership.clustered();
        block(database.now().invoke(now -> startedAt = now).chain(this::call));
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        if (caughtUp || givesUpAt - System.nanoTime() < 0) {
            return just(HealthCheckResponse.up(NAME));
        }
        // A replica that lacks only writes made since the start merely lags, as any replica may under load.
        List<String> running = membership.members().stream()
                .filter(Node::healthy)
                .map(Node::name)
                .toList();
        Uni<Long> behind = replicas.countBehind(database, membership.self(), startedAt, running);
        return downOnFailure(
                NAME, behind.map(this::report), failure -> "Replicas cannot be counted without PostgreSQL.");
    }

    private HealthCheckResponse report(long replicasBehind) {
        if (replicasBehind == 0) {
            caughtUp = true;
        }
        return HealthCheckResponse.named(NAME)
                .status(replicasBehind == 0)
                .withData("replicas_behind", replicasBehind)
                .build();
    }
}
