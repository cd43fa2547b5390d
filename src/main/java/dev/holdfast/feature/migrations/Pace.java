package dev.holdfast.feature.migrations;

import java.time.Duration;

/**
 * Tunes the sub-batch size, and measures the rate. It aims far below the 100 ms that statements should stay under,
 * because one that meets a checkpoint or cold pages takes several times as long as its neighbours.
 */
final class Pace {
    private static final double AIM_MILLIS = 30;
    private static final double GENTLE_AIM_MILLIS = 8;
    private static final double MAX_GROWTH = 1.1;
    private static final double MEMORY = 0.9;

    private int storedSize;
    private int size;
    private double recentRows;
    private double recentSeconds;

    Pace(int size) {
        this.storedSize = size;
        this.size = size;
    }

    /**
     * A migration that pauses is meant to go unnoticed, and the application's commits wait for its WAL to be flushed. So
     * it grows past the default size only while statements are very short. That aim is no reason to shrink: a distant
     * database would never meet it.
     */
    static int nextSize(int size, long rows, Duration took, int ceiling, boolean pausing) {
        int gentle =
                Math.max(Math.max(size, Tuning.DEFAULT.subBatchSize()), toward(GENTLE_AIM_MILLIS, size, rows, took));
        return Math.min(toward(AIM_MILLIS, size, rows, took), pausing ? Math.min(gentle, ceiling) : ceiling);
    }

    /** Shrinks at once and grows slowly. A statement that found fewer rows than it asked for is no reason to grow. */
    private static int toward(double aimMillis, int size, long rows, Duration took) {
        double factor = aimMillis * 1e6 / Math.max(1, took.toNanos());
        double next = size;
        if (factor < 1) {
            next = Math.floor(size * Math.max(0.25, factor));
        } else if (rows >= size && factor >= (size + 1.0) / size) {
            next = Math.max(size + 1, Math.floor(size * Math.min(MAX_GROWTH, factor)));
        }
        return (int) Math.max(1, next);
    }

    /** Learns from a statement. Its {@code cycle} includes the pause and bookkeeping before it. */
    void observe(long rows, Duration took, Duration cycle, Migration migration) {
        size = nextSize(size, rows, took, migration.tuning().subBatchCeiling(), migration.pauseMs() > 0);
        recentRows = recentRows * MEMORY + (double) rows;
        recentSeconds = recentSeconds * MEMORY + (double) cycle.toNanos() / 1e9;
    }

    void timedOut() {
        size = Math.max(1, size / 4);
    }

    /** Goes on from the size in the migration's row, which an operator may have set. */
    void adopt(int stored) {
        storedSize = stored;
        size = stored;
    }

    int size() {
        return size;
    }

    int storedSize() {
        return storedSize;
    }

    double rowsPerSecond() {
        return recentSeconds > 0 ? recentRows / recentSeconds : 0;
    }
}
