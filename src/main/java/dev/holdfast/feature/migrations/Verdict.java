package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Hold;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What follows from a step's {@link Outcome}: the next state, and when the migration is due again. */
record Verdict(
        Lifecycle next,
        int attempts,
        int failures,
        Duration delay,
        @Nullable Hold hold,
        @Nullable String error) {
    private static final int MAX_FAILURES = 3;
    private static final int MAX_PASSES = 4;

    static Verdict on(Migration migration, Outcome outcome) {
        Lifecycle lifecycle = migration.lifecycle();
        int attempts = migration.trouble().attempts() + 1;
        int failures = migration.trouble().failures();
        if (outcome instanceof Outcome.Completed) {
            return fresh(lifecycle.completed(migration.subject().kind()), null);
        }
        if (outcome instanceof Outcome.RowRemains remains) {
            return rowRemains(lifecycle.anotherPass(), remains.key());
        }
        if (outcome instanceof Outcome.Blocked blocked) {
            return new Verdict(lifecycle, attempts, failures, Retry.delay(attempts), blocked.hold(), blocked.error());
        }
        if (outcome instanceof Outcome.Failed failed) {
            Lifecycle next = failed.hopeless() || failures + 1 >= MAX_FAILURES ? lifecycle.gaveUp() : lifecycle;
            return next.equals(lifecycle)
                    ? new Verdict(lifecycle, attempts, failures + 1, Retry.delay(attempts), null, failed.error())
                    : fresh(next, failed.error());
        }
        return fresh(lifecycle, null);
    }

    /** Rows that keep coming back get past the guard, and more passes would not end that. */
    private static Verdict rowRemains(Lifecycle again, List<String> key) {
        if (again.passes() % MAX_PASSES != 0) {
            return fresh(again, null);
        }
        return fresh(
                again.gaveUp(),
                ("Rows still need the change after %d passes, such as the one with the key %s."
                                + " Find what skips their updates, writes them past the guard trigger or adds their parents late, then retry.")
                        .formatted(again.passes() - 1, key));
    }

    private static Verdict fresh(Lifecycle next, @Nullable String error) {
        return new Verdict(next, 0, 0, Duration.ZERO, null, error);
    }
}
