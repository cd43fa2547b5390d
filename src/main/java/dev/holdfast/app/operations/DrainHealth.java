package dev.holdfast.app.operations;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.platform.http.RequestAdmission;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** A readiness check that is down while the node drains. Quarkus's own check might go down only after {@link Drain} has finished. */
@Readiness
@Singleton
class DrainHealth implements AsyncHealthCheck {
    private final RequestAdmission admission;

    DrainHealth(RequestAdmission admission) {
        this.admission = admission;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        return just(HealthCheckResponse.named("accepting")
                .status(admission.state() == RequestAdmission.State.OPEN)
                .build());
    }
}
