package dev.holdfast.app.operations;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.health.SmallRyeHealthReporter;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.concurrent.atomic.AtomicInteger;

/** The gauge {@code holdfast_ready}. A node without PostgreSQL still answers scrapes, and its other gauges go stale with no alert. */
@Singleton
class ReadinessGauge {
    private final AtomicInteger ready = new AtomicInteger();
    private final SmallRyeHealthReporter health;

    ReadinessGauge(SmallRyeHealthReporter health, MeterRegistry metrics) {
        this.health = health;
        metrics.gauge("holdfast.ready", ready);
    }

    @Scheduled(every = "10s", concurrentExecution = SKIP)
    Uni<Void> measure() {
        return health.getReadinessAsync()
                .invoke(report -> ready.set(report.isDown() ? 0 : 1))
                .replaceWithVoid();
    }
}
