package dev.holdfast.feature.migrations;

/** Ends a step that is no longer wanted, or whose claim is lost. It is no failure of the migration. */
final class Stopped extends RuntimeException {
    Stopped() {
        super(null, null, false, false);
    }
}
