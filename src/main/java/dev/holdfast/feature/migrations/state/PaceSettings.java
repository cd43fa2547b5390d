package dev.holdfast.feature.migrations.state;

import dev.holdfast.feature.migrations.postgres.HealthSignal;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.errors.Input;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/**
 * How hard a migration works. An operator can change every setting while it runs.
 *
 * @param subBatchSize the number of rows in the next statement, which the worker tunes
 * @param limits the limit of each health signal that is watched, by the signal's label
 */
@RegisterForReflection
public record PaceSettings(
        int batchSize,
        int subBatchSize,
        int maxSubBatchSize,
        int pauseMs,
        int statementTimeoutMs,
        Map<String, Long> limits) {
    private static final int MAX_BATCH = 10_000_000;
    private static final int MAX_SUB_BATCH = 100_000;
    private static final Map<String, Long> DEFAULT_LIMITS = Stream.of(HealthSignal.values())
            .collect(Collectors.toUnmodifiableMap(EnumLabels::of, HealthSignal::defaultLimit));

    public static final PaceSettings DEFAULT = new PaceSettings(25_000, 250, MAX_SUB_BATCH, 100, 2000, DEFAULT_LIMITS);

    /**
     * A change of the settings. A setting that is left out stays as it is, and a limit of null turns its signal off.
     */
    @Schema(name = "Retuning")
    public record PaceChange(
            @Nullable Long batchSize,
            @Nullable Long subBatchSize,
            @Nullable Long maxSubBatchSize,
            @Nullable Long pauseMs,
            @Nullable Long statementTimeoutMs,
            @Nullable Map<String, @Nullable Long> limits) {}

    public PaceSettings with(PaceChange change) {
        int batch = pick("batch_size", change.batchSize(), batchSize, 1, MAX_BATCH);
        int max = pick("max_sub_batch_size", change.maxSubBatchSize(), maxSubBatchSize, 1, MAX_SUB_BATCH);
        int ceiling = Math.min(batch, max);
        int subBatch = pick("sub_batch_size", change.subBatchSize(), subBatchSize, 1, MAX_BATCH);
        int pause = pick("pause_ms", change.pauseMs(), pauseMs, 0, 3_600_000);
        int timeout = pick("statement_timeout_ms", change.statementTimeoutMs(), statementTimeoutMs, 10, 60_000);
        return new PaceSettings(batch, Math.min(subBatch, ceiling), max, pause, timeout, limitsWith(change.limits()));
    }

    public Duration statementTimeout() {
        return Duration.ofMillis(statementTimeoutMs);
    }

    public int subBatchCeiling() {
        return Math.min(batchSize, maxSubBatchSize);
    }

    public Map<HealthSignal, Long> signalLimits() {
        Map<HealthSignal, Long> bySignal = new EnumMap<>(HealthSignal.class);
        limits.forEach((label, limit) -> bySignal.put(Input.constant("limits", label, HealthSignal.class), limit));
        return bySignal;
    }

    private Map<String, Long> limitsWith(@Nullable Map<String, @Nullable Long> changes) {
        Map<String, Long> merged = new TreeMap<>(limits);
        if (changes != null) {
            changes.forEach((name, limit) -> {
                String label = EnumLabels.of(Input.constant("limits", name, HealthSignal.class));
                if (limit == null) {
                    merged.remove(label);
                } else {
                    merged.put(label, Input.between("limits." + label, limit, 0, Long.MAX_VALUE));
                }
            });
        }
        return merged;
    }

    private static int pick(String field, @Nullable Long given, int current, int min, int max) {
        return given == null ? current : (int) Input.between(field, given, min, max);
    }
}
