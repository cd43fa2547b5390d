package dev.holdfast.feature.migrations.state;

import dev.holdfast.feature.migrations.postgres.SqlErrorKind;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Decides when a failed step or batch is tried again. */
public final class MigrationRetryPolicy {
    private static final int MAX_ERRORS = 3;
    private static final int MAX_TIMEOUTS = 7;
    private static final int SPLIT_AFTER = 2;

    private MigrationRetryPolicy() {}

    /** The delay starts at a quarter of a second, and doubles up to eight seconds. */
    static Duration delay(int attempts) {
        return Duration.ofMillis(250L << Math.min(attempts - 1, 5));
    }

    /** How long a batch waits after that many attempts, or null if it has no attempts left. */
    public static @Nullable Duration batchDelay(SqlErrorKind kind, int attempts) {
        return attempts >= (kind.isTimeout() ? MAX_TIMEOUTS : MAX_ERRORS) ? null : delay(attempts);
    }

    public static boolean splitsBatch(SqlErrorKind kind, int attempts) {
        return kind.isTimeout() && attempts >= SPLIT_AFTER;
    }
}
