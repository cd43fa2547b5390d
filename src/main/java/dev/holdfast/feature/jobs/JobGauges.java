package dev.holdfast.feature.jobs;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.jobs.JobBoard;
import dev.holdfast.store.jobs.JobRunner;
import dev.holdfast.store.jobs.JobState;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;

/** The gauge {@code holdfast_jobs}, which counts the whole cluster's unfinished jobs. Every node reports the same numbers. */
@Singleton
class JobGauges {
    private static final List<JobState> UNFINISHED = List.of(JobState.PENDING, JobState.RUNNING, JobState.DEAD);

    private final RateLimitedLog quiet = new RateLimitedLog(JobGauges.class);
    private final JobBoard board;
    private final JobRunner runner;
    private final MeterRegistry metrics;
    private volatile List<JobBoard.Count> counts = List.of();

    JobGauges(JobBoard board, JobRunner runner, MeterRegistry metrics) {
        this.board = board;
        this.runner = runner;
        this.metrics = metrics;
    }

    @Scheduled(every = "2s", concurrentExecution = SKIP)
    Uni<Void> measure() {
        for (String kind : runner.kinds()) {
            for (JobState state : UNFINISHED) {
                Tags tags = Tags.of("kind", kind, "state", state.label());
                metrics.gauge("holdfast.jobs", tags, this, self -> self.total(kind, state));
            }
        }
        return quiet.survive("Counting jobs", board.counts(Caller.ADMIN).invoke(latest -> counts = latest));
    }

    private double total(String kind, JobState state) {
        return counts.stream()
                .filter(count -> count.kind().equals(kind) && count.state() == state)
                .mapToDouble(JobBoard.Count::count)
                .sum();
    }
}
