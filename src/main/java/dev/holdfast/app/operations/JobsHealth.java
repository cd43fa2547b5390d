package dev.holdfast.app.operations;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.store.jobs.JobBoard;
import dev.holdfast.store.jobs.JobState;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;

/** Down while any job of the installation is dead. */
@Wellness
@Singleton
class JobsHealth implements AsyncHealthCheck {
    private static final String NAME = "jobs";
    private static final Duration DEADLINE = Duration.ofSeconds(3);

    private final JobBoard board;

    JobsHealth(JobBoard board) {
        this.board = board;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        return board.counts(Caller.ADMIN)
                .map(JobsHealth::describe)
                .ifNoItem()
                .after(DEADLINE)
                .fail()
                .onFailure()
                .recoverWithItem(() -> HealthCheckResponse.named(NAME)
                        .down()
                        .withData("detail", "Jobs cannot be counted without PostgreSQL.")
                        .build());
    }

    private static HealthCheckResponse describe(List<JobBoard.Count> counts) {
        long dead = counts.stream()
                .filter(count -> count.state() == JobState.DEAD)
                .mapToLong(JobBoard.Count::count)
                .sum();
        HealthCheckResponseBuilder response =
                HealthCheckResponse.named(NAME).status(dead == 0).withData("dead", dead);
        if (dead > 0) {
            response.withData("detail", "GET /api/v1/jobs?state=dead says why.");
        }
        return response.build();
    }
}
