package dev.holdfast.app.operations;

import static dev.holdfast.app.operations.HealthChecks.downOnFailure;

import dev.holdfast.store.lease.Leases;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheckResponse;

/**
 * A health check that is down while no lease can be taken. It does not affect readiness: reads go on without Redis, and an outage of
 * Redis would otherwise take every node out of service.
 */
@Wellness
@Singleton
class RedisHealth implements AsyncHealthCheck {
    private static final String NAME = "redis";

    private final Leases leases;

    RedisHealth(Leases leases) {
        this.leases = leases;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        return downOnFailure(
                NAME,
                leases.probe().replaceWith(HealthCheckResponse.up(NAME)),
                failure -> failure.getMessage() + " Refs cannot be written, and pins wait.");
    }
}
