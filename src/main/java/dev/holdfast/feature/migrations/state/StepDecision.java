package dev.holdfast.feature.migrations.state;

import dev.holdfast.feature.migrations.postgres.HoldReason;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What follows from a {@link StepResult}: the migration's next state, and how long it waits before the next attempt.
 */
public record StepDecision(
        MigrationLifecycle next,
        int attempts,
        int failures,
        Duration delay,
        @Nullable HoldReason hold,
        @Nullable String error) {
    private static final int MAX_FAILURES = 3;
    private static final int MAX_PASSES = 4;

    static StepDecision after(Migration migration, StepResult result) {
        MigrationLifecycle lifecycle = migration.lifecycle();
        int attempts = migration.obstacles().attempts() + 1;
        int failures = migration.obstacles().failures();
        Duration delay = MigrationRetryPolicy.delay(attempts);
        if (result instanceof StepResult.Completed) {
            return withNewAttempts(lifecycle.completed(migration.kind()), null);
        }
        if (result instanceof StepResult.RowRemains remains) {
            return rowRemains(lifecycle.anotherPass(), remains.key());
        }
        if (result instanceof StepResult.Blocked blocked) {
            return new StepDecision(lifecycle, attempts, failures, delay, blocked.hold(), blocked.error());
        }
        if (result instanceof StepResult.Failed failed) {
            MigrationLifecycle next =
                    failed.permanent() || failures + 1 >= MAX_FAILURES ? lifecycle.gaveUp() : lifecycle;
            return next.equals(lifecycle)
                    ? new StepDecision(lifecycle, attempts, failures + 1, delay, null, failed.error())
                    : withNewAttempts(next, failed.error());
        }
        return withNewAttempts(lifecycle, null);
    }

    /**
     * Gives up after a few passes. Rows that keep coming back are getting past the guard, and more passes would not
     * stop that.
     */
    private static StepDecision rowRemains(MigrationLifecycle nextPass, List<String> key) {
        if (nextPass.passes() % MAX_PASSES != 0) {
            return withNewAttempts(nextPass, null);
        }
        String error = "Rows still need the change after %d passes, such as the one with the key %s. Find what skips"
                + " their updates, writes them past the guard trigger or adds their parents late, then retry.";
        return withNewAttempts(nextPass.gaveUp(), error.formatted(nextPass.passes() - 1, key));
    }

    private static StepDecision withNewAttempts(MigrationLifecycle next, @Nullable String error) {
        return new StepDecision(next, 0, 0, Duration.ZERO, null, error);
    }
}
