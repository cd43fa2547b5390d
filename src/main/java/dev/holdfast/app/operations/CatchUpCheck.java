package dev.holdfast.app.operations;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.nodes.Node;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Startup;

/**
 * Down from the start until this node's replicas have the writes that they missed while it was away, and then up for good. A
 * rollout that waits for it does not stop the next node too early. It waits only for what a running node can supply, and not for
 * long, so that one repository's trouble does not keep the node out of service.
 */
@Startup
@Singleton
class CatchUpCheck implements AsyncHealthCheck {
    private static final String NAME = "caught_up";
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Database database;
    private final Membership membership;
    private volatile Instant startedAt = Instant.EPOCH;
    private volatile long givesUpAt;
    private volatile boolean caughtUp;

    CatchUpCheck(Database database, Membership membership) {
        this.database = database;
        this.membership = membership;
    }

    /** Runs on the main thread, once the node has joined. */
    void start(@Observes @Priority(20) StartupEvent start) {
        givesUpAt = System.nanoTime() + PATIENCE.toNanos();
        caughtUp = !membership.clustered();
        database.now().invoke(now -> startedAt = now).chain(this::call).await().indefinitely();
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        if (caughtUp || givesUpAt - System.nanoTime() < 0) {
            return just(HealthCheckResponse.up(NAME));
        }
        return replicasBehind()
                .invoke(behind -> {
                    if (behind == 0) {
                        caughtUp = true;
                    }
                })
                .map(behind -> HealthCheckResponse.named(NAME)
                        .status(behind == 0)
                        .withData("replicas_behind", behind)
                        .build())
                .onFailure()
                .recoverWithItem(() -> HealthCheckResponse.named(NAME)
                        .down()
                        .withData("detail", "Replicas cannot be counted without PostgreSQL.")
                        .build());
    }

    /** A replica whose next write was made after the start only lags, as any may under load. */
    private Uni<Long> replicasBehind() {
        String[] running = membership.members().stream()
                .filter(Node::healthy)
                .map(Node::name)
                .toArray(String[]::new);
        return database.one("""
                SELECT count(*) FROM replicas own JOIN repositories repository ON repository.id = own.repository_id
                WHERE own.node = $1 AND own.assigned AND own.voting AND own.state <> 'ahead'
                  AND own.generation < repository.generation
                  AND NOT EXISTS (SELECT FROM ref_log WHERE repository_id = repository.id
                                                        AND generation = own.generation + 1 AND at >= $2)
                  AND EXISTS (SELECT FROM replicas WHERE repository_id = repository.id AND node = ANY($3)
                                                     AND state = 'sound' AND generation = repository.generation)""", row -> row.getLong(0), membership.self(), startedAt, running);
    }
}
