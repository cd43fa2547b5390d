package dev.holdfast.app.operations;

import dev.holdfast.store.lease.Leases;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheckResponse;

/**
 * Down while no lease can be taken. Reads go on without Redis, so this is no matter of readiness: its outage would take
 * every node out of service.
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
        return leases.rehearse()
                .replaceWith(HealthCheckResponse.up(NAME))
                .onFailure()
                .recoverWithItem(failure -> HealthCheckResponse.named(NAME)
                        .down()
                        .withData("detail", failure.getMessage() + " Refs cannot be written, and pins wait.")
                        .build());
    }
}
