package dev.holdfast.feature.migrations.worker;

import dev.holdfast.feature.migrations.state.PaceSettings;
import dev.holdfast.feature.migrations.state.StepClaim.Measurement;
import java.time.Duration;

/**
 * Tunes the sub-batch size, and measures how many rows a second are done. Statements should stay under 100 ms. The
 * target is far lower, because a statement that meets a checkpoint or cold pages takes several times as long as others.
 */
final class SubBatchSizer {
    private static final double TARGET_MILLIS = 30;
    private static final double GENTLE_TARGET_MILLIS = 8;
    private static final double MAX_GROWTH = 1.1;
    private static final double RATE_DECAY = 0.9;

    private int storedSize;
    private int size;
    private double recentRows;
    private double recentSeconds;

    /**
     * The size of the next sub-batch. Tuning starts from the stored size, and starts again if an operator changes that.
     */
    int sizeFor(PaceSettings pace) {
        if (pace.subBatchSize() != storedSize) {
            adopt(pace.subBatchSize());
        }
        return Math.min(size, pace.subBatchCeiling());
    }

    /**
     * Tunes the size after a statement.
     *
     * <p>A migration with pauses is meant to go unnoticed, but the application's commits wait for its WAL to be
     * flushed. So its size grows past the default only while statements meet the lower, gentle target. Missing that
     * target does not shrink the size, because a distant database would never meet it.
     */
    static int nextSize(int size, long rows, Duration took, int ceiling, boolean pausing) {
        int gentle = Math.max(
                Math.max(size, PaceSettings.DEFAULT.subBatchSize()), toward(GENTLE_TARGET_MILLIS, size, rows, took));
        return Math.min(toward(TARGET_MILLIS, size, rows, took), pausing ? Math.min(gentle, ceiling) : ceiling);
    }

    /**
     * Shrinks the size at once, and grows it slowly. A statement that found fewer rows than it asked for does not grow
     * it.
     */
    private static int toward(double targetMillis, int size, long rows, Duration took) {
        double factor = targetMillis * 1e6 / Math.max(1, took.toNanos());
        double next = size;
        if (factor < 1) {
            next = Math.floor(size * Math.max(0.25, factor));
        } else if (rows >= size && factor >= (size + 1.0) / size) {
            next = Math.max(size + 1, Math.floor(size * Math.min(MAX_GROWTH, factor)));
        }
        return (int) Math.max(1, next);
    }

    /**
     * Learns from a statement that has just ended, and starts the pause after it. The rate includes pauses and
     * bookkeeping.
     */
    void observe(long rows, Duration took, StepContext context) {
        Duration cycle = context.throttle().startPause();
        boolean pausing = context.migration().pauseMs() > 0;
        size = nextSize(size, rows, took, context.pace().subBatchCeiling(), pausing);
        recentRows = recentRows * RATE_DECAY + (double) rows;
        recentSeconds = recentSeconds * RATE_DECAY + (double) cycle.toNanos() / 1e9;
    }

    void shrinkAfterTimeout() {
        size = Math.max(1, size / 4);
    }

    /** Continues from the size in the migration's row, which an operator may have set. */
    void adopt(int stored) {
        storedSize = stored;
        size = stored;
    }

    int size() {
        return size;
    }

    Measurement measurement() {
        return new Measurement(recentSeconds > 0 ? recentRows / recentSeconds : 0, storedSize, size);
    }
}
