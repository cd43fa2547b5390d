package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Signal;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.errors.Input;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How hard a migration works. All of it can change while it runs.
 *
 * @param subBatchSize the rows of the next statement, which tunes itself
 * @param limits by the label of each signal that is watched
 */
@RegisterForReflection
public record Tuning(
        int batchSize,
        int subBatchSize,
        int maxSubBatchSize,
        int pauseMs,
        int statementTimeoutMs,
        Map<String, Long> limits) {
    private static final int MAX_BATCH = 10_000_000;
    private static final int MAX_SUB_BATCH = 100_000;

    static final Tuning DEFAULT = new Tuning(
            25_000,
            250,
            MAX_SUB_BATCH,
            100,
            2000,
            Stream.of(Signal.values()).collect(Collectors.toUnmodifiableMap(EnumLabels::of, Signal::defaultLimit)));

    /** What is left out stays as it is. A limit of null turns its signal off. */
    public record Retuning(
            @Nullable Long batchSize,
            @Nullable Long subBatchSize,
            @Nullable Long maxSubBatchSize,
            @Nullable Long pauseMs,
            @Nullable Long statementTimeoutMs,
            @Nullable Map<String, @Nullable Long> limits) {}

    Tuning with(Retuning change) {
        int batch = pick("batch_size", change.batchSize(), batchSize, 1, MAX_BATCH);
        int max = pick("max_sub_batch_size", change.maxSubBatchSize(), maxSubBatchSize, 1, MAX_SUB_BATCH);
        int ceiling = Math.min(batch, max);
        return new Tuning(
                batch,
                Math.min(pick("sub_batch_size", change.subBatchSize(), subBatchSize, 1, MAX_BATCH), ceiling),
                max,
                pick("pause_ms", change.pauseMs(), pauseMs, 0, 3_600_000),
                pick("statement_timeout_ms", change.statementTimeoutMs(), statementTimeoutMs, 10, 60_000),
                limitsWith(change.limits()));
    }

    int subBatchCeiling() {
        return Math.min(batchSize, maxSubBatchSize);
    }

    Map<Signal, Long> watched() {
        Map<Signal, Long> watched = new EnumMap<>(Signal.class);
        limits.forEach((label, limit) -> watched.put(Input.constant("limits", label, Signal.class), limit));
        return watched;
    }

    private Map<String, Long> limitsWith(@Nullable Map<String, @Nullable Long> changes) {
        Map<String, Long> merged = new TreeMap<>(limits);
        if (changes != null) {
            changes.forEach((name, limit) -> {
                String label = EnumLabels.of(Input.constant("limits", name, Signal.class));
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
