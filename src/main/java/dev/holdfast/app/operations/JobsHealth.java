package dev.holdfast.app.operations;

import static dev.holdfast.app.operations.HealthChecks.DEADLINE;
import static dev.holdfast.app.operations.HealthChecks.downOnFailure;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.store.jobs.JobBoard;
import dev.holdfast.store.jobs.JobState;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;

/** A health check that is down while any job of the installation is dead. */
@Wellness
@Singleton
class JobsHealth implements AsyncHealthCheck {
    private static final String NAME = "jobs";

    private final JobBoard board;

    JobsHealth(JobBoard board) {
        this.board = board;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        Uni<List<JobBoard.Count>> counts =
                board.counts(Caller.ADMIN).ifNoItem().after(DEADLINE).fail();
        return downOnFailure(
                NAME, counts.map(JobsHealth::describe), failure -> "Jobs cannot be counted without PostgreSQL.");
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
