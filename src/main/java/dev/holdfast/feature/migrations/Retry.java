package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Fault;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** When failed work is tried again. */
final class Retry {
    private static final int MAX_ERRORS = 3;
    private static final int MAX_TIMEOUTS = 7;
    private static final int SPLIT_AFTER = 2;

    private Retry() {}

    /** From a quarter of a second, doubling up to eight seconds. */
    static Duration delay(int attempts) {
        return Duration.ofMillis(250L << Math.min(attempts - 1, 5));
    }

    /** How long a batch waits after that many attempts, or null if it has failed for good. */
    static @Nullable Duration batchDelay(Fault fault, int attempts) {
        return attempts >= (timedOut(fault) ? MAX_TIMEOUTS : MAX_ERRORS) ? null : delay(attempts);
    }

    static boolean splits(Fault fault, int attempts) {
        return timedOut(fault) && attempts >= SPLIT_AFTER;
    }

    private static boolean timedOut(Fault fault) {
        return fault == Fault.TIMEOUT || fault == Fault.LOCK;
    }
}
