package dev.holdfast.feature.migrations;

import org.jspecify.annotations.Nullable;

/**
 * How far the batches have come.
 *
 * @param total the candidates that the temporary index held when it was built
 * @param done the candidates that the batches have passed, whoever changed them
 */
record Progress(@Nullable Long total, long done, long changed, long unmatched, double rowsPerSecond) {
    private static final double NEARLY = 0.999;

    /** The total is only an estimate by now, so nothing but the end of the batches makes this 1. */
    double fraction(boolean complete) {
        if (complete) {
            return 1;
        }
        return total == null || done == 0 ? 0 : Math.min(NEARLY, (double) done / total);
    }

    /** The measured rate lags behind a change of the pause, so it counts only up to what the pause allows. */
    @Nullable
    Long secondsLeft(double maxRowsPerSecond) {
        if (total == null || rowsPerSecond <= 0 || done > total) {
            return null;
        }
        return (long) Math.ceil((total - done) / Math.min(rowsPerSecond, maxRowsPerSecond));
    }
}
