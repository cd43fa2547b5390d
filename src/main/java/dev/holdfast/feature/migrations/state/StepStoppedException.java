package dev.holdfast.feature.migrations.state;

/**
 * Ends a step that an operator has stopped, or whose claim is lost. It does not count as a failure of the migration.
 */
public final class StepStoppedException extends RuntimeException {
    public StepStoppedException() {
        super(null, null, false, false);
    }
}
