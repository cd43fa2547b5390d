package dev.holdfast.app.operations;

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
        return Uni.createFrom()
                .item(HealthCheckResponse.named("accepting")
                        .status(admission.state() == RequestAdmission.State.OPEN)
                        .build());
    }
}
