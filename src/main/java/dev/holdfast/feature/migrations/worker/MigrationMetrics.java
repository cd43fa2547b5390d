package dev.holdfast.feature.migrations.worker;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.feature.migrations.postgres.HoldReason;
import dev.holdfast.feature.migrations.postgres.SqlErrorKind;
import dev.holdfast.feature.migrations.state.Migration;
import dev.holdfast.feature.migrations.state.MigrationState;
import dev.holdfast.feature.migrations.state.MigrationStore;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Publishes the {@code holdfast_migration_*} metrics. The counters count this node's work, and the gauges describe the
 * whole installation. Only the newest migrations that have steps left get gauges of their own.
 */
@Singleton
class MigrationMetrics {
    private static final int MAX_SHOWN = 50;
    private static final List<Integer> BUCKET_MILLIS = List.of(5, 10, 20, 30, 40, 50, 75, 100, 250, 1000);

    private final RateLimitedLog quiet = new RateLimitedLog(MigrationMetrics.class);
    private final MeterRegistry registry;
    private final MigrationStore store;
    private final MultiGauge states;
    private final MultiGauge progress;
    private final MultiGauge eta;
    private final MultiGauge held;

    MigrationMetrics(MeterRegistry registry, MigrationStore store) {
        this.registry = registry;
        this.store = store;
        this.states = gauge(registry, "states", "Migrations in each state");
        this.progress = gauge(registry, "progress", "The share of a migration's rows that is done");
        this.eta = gauge(registry, "eta.seconds", "The time that a migration's batches still need");
        this.held = gauge(registry, "held", "1 while a migration holds for this signal");
    }

    void recordSubBatch(Migration migration, Duration took, long rowsChanged) {
        Timer.builder("holdfast.migration.statement")
                .description("Sub-batches, with their commits")
                .tags(tags(migration))
                .serviceLevelObjectives(
                        BUCKET_MILLIS.stream().map(Duration::ofMillis).toArray(Duration[]::new))
                .register(registry)
                .record(took);
        registry.counter("holdfast.migration.rows.changed", tags(migration)).increment((double) rowsChanged);
    }

    void countFailure(Migration migration, SqlErrorKind kind) {
        registry.counter("holdfast.migration.failures", tags(migration).and("cause", EnumLabels.of(kind)))
                .increment();
    }

    @Scheduled(every = "2s", concurrentExecution = SKIP)
    Uni<Void> refresh() {
        Uni<?> counted = store.countByState().invoke(this::showStates);
        Uni<?> measured = counted.chain(() -> store.unfinished(MAX_SHOWN)).invoke(this::showMigrations);
        return quiet.survive("Measuring migrations", measured);
    }

    private void showStates(Map<String, Long> counts) {
        List<MultiGauge.Row<?>> rows = new ArrayList<>();
        for (MigrationState state : MigrationState.values()) {
            rows.add(MultiGauge.Row.of(Tags.of("state", state.label()), counts.getOrDefault(state.label(), 0L)));
        }
        states.register(rows, true);
    }

    private void showMigrations(List<Migration> migrations) {
        List<MultiGauge.Row<?>> fractions = new ArrayList<>();
        List<MultiGauge.Row<?>> etas = new ArrayList<>();
        List<MultiGauge.Row<?>> holds = new ArrayList<>();
        for (Migration migration : migrations) {
            Tags tags = tags(migration).and("migration", Long.toString(migration.id()));
            Long seconds = migration.etaSeconds();
            HoldReason hold = migration.hold();
            fractions.add(MultiGauge.Row.of(tags, migration.fractionDone()));
            if (seconds != null) {
                etas.add(MultiGauge.Row.of(tags, seconds));
            }
            if (hold != null) {
                holds.add(MultiGauge.Row.of(tags.and("signal", hold.signal()), 1));
            }
        }
        progress.register(fractions, true);
        eta.register(etas, true);
        held.register(holds, true);
    }

    private static Tags tags(Migration migration) {
        return Tags.of(
                "database", migration.database(), "kind", migration.kind().label());
    }

    private static MultiGauge gauge(MeterRegistry registry, String name, String description) {
        return MultiGauge.builder("holdfast.migration." + name)
                .description(description)
                .register(registry);
    }
}
