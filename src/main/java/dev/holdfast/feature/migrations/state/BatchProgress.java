package dev.holdfast.feature.migrations.state;

import org.jspecify.annotations.Nullable;

/**
 * How far a migration's batches have come.
 *
 * @param total how many candidates the temporary index held when it was built
 * @param done how many candidates the batches have dealt with, including those that the guard changed first
 */
public record BatchProgress(@Nullable Long total, long done, long changed, long unmatched, double rowsPerSecond) {
    private static final double NEARLY = 0.999;

    /**
     * The share that is done. The total is only an estimate once rows are written, so the share is 1 only when
     * {@code complete}.
     */
    double fraction(boolean complete) {
        if (complete) {
            return 1;
        }
        return total == null || done == 0 ? 0 : Math.min(NEARLY, (double) done / total);
    }

    /**
     * The measured rate lags behind a change of the pause. So the estimate uses at most the rate that the pause allows.
     */
    @Nullable
    Long secondsLeft(double maxRowsPerSecond) {
        if (total == null || rowsPerSecond <= 0 || done > total) {
            return null;
        }
        return (long) Math.ceil((total - done) / Math.min(rowsPerSecond, maxRowsPerSecond));
    }
}
