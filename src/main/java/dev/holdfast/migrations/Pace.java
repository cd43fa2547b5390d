package dev.holdfast.migrations;

import java.time.Duration;

/**
 * Tunes the sub-batch size, and measures the rate. It aims far below the 100 ms that statements should stay under,
 * because one that meets a checkpoint or cold pages takes several times as long as its neighbours.
 */
final class Pace {
    private static final double AIM_MILLIS = 30;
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

    /** Shrinks at once and grows slowly. A statement that found fewer rows than it asked for is no reason to grow. */
    static int nextSize(int size, long rows, Duration took, int ceiling) {
        double factor = AIM_MILLIS * 1e6 / Math.max(1, took.toNanos());
        double next = size;
        if (factor < 1) {
            next = Math.floor(size * Math.max(0.25, factor));
        } else if (rows >= size && factor >= (size + 1.0) / size) {
            next = Math.max(size + 1, Math.floor(size * Math.min(MAX_GROWTH, factor)));
        }
        return (int) Math.max(1, Math.min(ceiling, next));
    }

    /** Learns from a statement. Its {@code cycle} includes the pause and bookkeeping before it. */
    void observe(long rows, Duration took, Duration cycle, int ceiling) {
        size = nextSize(size, rows, took, ceiling);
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
