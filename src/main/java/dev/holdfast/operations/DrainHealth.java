package dev.holdfast.operations;

import dev.holdfast.problem.Entrance;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** A node that drains is not ready. Quarkus's own check may turn only once {@link Drain} has finished. */
@Readiness
@Singleton
class DrainHealth implements AsyncHealthCheck {
    private final Entrance entrance;

    DrainHealth(Entrance entrance) {
        this.entrance = entrance;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        return Uni.createFrom()
                .item(HealthCheckResponse.named("accepting")
                        .status(entrance.state() == Entrance.State.OPEN)
                        .build());
    }
}
