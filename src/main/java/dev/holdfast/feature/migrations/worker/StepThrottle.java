package dev.holdfast.feature.migrations.worker;

import static dev.holdfast.platform.async.Unis.delay;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.feature.migrations.postgres.HealthSignal;
import dev.holdfast.feature.migrations.postgres.TargetHealth;
import dev.holdfast.feature.migrations.state.MigrationState;
import dev.holdfast.feature.migrations.state.StepClaim;
import dev.holdfast.platform.async.Loops;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes a step wait before each statement, until its pause is over and the target database is healthy. It also stops a
 * step that an operator has paused or cancelled.
 */
final class StepThrottle {
    private static final Duration CHECK_EVERY = Duration.ofSeconds(1);

    /** Each wait is short, so that a new pause, a new limit or an operator's action takes effect at once. */
    private static final Duration LONGEST_WAIT = Duration.ofMillis(100);

    private final StepClaim claim;
    private final TargetHealth health;
    private boolean held;
    private boolean pauseOwed;
    private long pauseStart = System.nanoTime();
    private long checkedAt = System.nanoTime() - CHECK_EVERY.toNanos();

    StepThrottle(StepClaim claim, TargetHealth health) {
        this.claim = claim;
        this.health = health;
    }

    /** Completes when the next statement may run. */
    Uni<Void> await() {
        return Loops.repeatWhile(this::waitOnce, waited -> waited);
    }

    /** Starts the pause after a statement. Returns the time since the previous pause began, or since a hold ended. */
    Duration startPause() {
        Duration cycle = since(pauseStart);
        pauseStart = System.nanoTime();
        pauseOwed = true;
        return cycle;
    }

    /** Whether the next {@link #await} may take a while. */
    boolean mayWait() {
        return claim.migration().pauseMs() > 0 || isCheckDue();
    }

    /** Returns false if there was nothing to wait for. */
    private Uni<Boolean> waitOnce() {
        claim.requireWanted();
        if (isCheckDue()) {
            return checkHealth().replaceWith(true);
        }
        if (held) {
            pauseStart = System.nanoTime();
            pauseOwed = false;
            return delay(LONGEST_WAIT).replaceWith(true);
        }
        Duration left = Duration.ofMillis(claim.migration().pauseMs()).minus(since(pauseStart));
        return pauseOwed && left.toMillis() > 0
                ? delay(Collections.min(List.of(left, LONGEST_WAIT))).replaceWith(true)
                : just(false);
    }

    private Uni<Void> checkHealth() {
        Map<HealthSignal, Long> limits = claim.migration().pace().signalLimits();
        if (claim.migration().state() == MigrationState.FINALIZING) {
            limits.keySet().retainAll(Set.of(HealthSignal.REPLICATION_LAG));
        }
        return health.check(limits).chain(report -> {
            checkedAt = System.nanoTime();
            held = report.hold() != null;
            return when(!report.equals(claim.migration().obstacles().health()), () -> claim.storeHealth(report));
        });
    }

    private boolean isCheckDue() {
        return since(checkedAt).compareTo(CHECK_EVERY) >= 0;
    }

    static Duration since(long nanoTime) {
        return Duration.ofNanos(System.nanoTime() - nanoTime);
    }
}
