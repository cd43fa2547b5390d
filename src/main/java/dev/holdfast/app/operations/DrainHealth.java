package dev.holdfast.app.operations;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.platform.http.RequestAdmission;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** A node that drains is not ready. Quarkus's own check may turn only once {@link Drain} has finished. */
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
