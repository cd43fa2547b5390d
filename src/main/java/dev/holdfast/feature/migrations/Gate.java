package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Health;
import dev.holdfast.feature.migrations.postgres.Signal;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Lets a step's statements through when the pause is over and the database is healthy, and stops them when called off. */
final class Gate {
    private static final Duration CHECK_EVERY = Duration.ofSeconds(1);
    private static final Duration LONGEST_NAP = Duration.ofMillis(100);

    private final Claim claim;
    private final Health health;
    private boolean holding;
    private long checkedAt = System.nanoTime() - CHECK_EVERY.toNanos();
    private long restingSince = System.nanoTime();
    private boolean rested = true;

    Gate(Claim claim, Health health) {
        this.claim = claim;
        this.health = health;
    }

    Uni<Void> pass() {
        return Loop.run(this::round);
    }

    /** Starts the pause. Gives the time since the one before began, or since a hold ended. */
    Duration rest() {
        Duration cycle = since(restingSince);
        restingSince = System.nanoTime();
        rested = false;
        return cycle;
    }

    /** Whether the next {@link #pass} may take a while. */
    boolean mayWait() {
        return !pause().isZero() || isCheckDue();
    }

    /** Naps are short, so that a new pause or limit and an operator's action take effect at once. */
    private Uni<Boolean> round() {
        claim.requireWanted();
        Duration left = rested ? Duration.ZERO : pause().minus(since(restingSince));
        if (isCheckDue()) {
            return check().chain(() -> Loop.AGAIN);
        }
        if (holding) {
            restingSince = System.nanoTime();
            rested = true;
            return Loop.nap(LONGEST_NAP).chain(() -> Loop.AGAIN);
        }
        if (left.toMillis() > 0) {
            return Loop.nap(Collections.min(List.of(left, LONGEST_NAP))).chain(() -> Loop.AGAIN);
        }
        return Loop.DONE;
    }

    private Uni<?> check() {
        Map<Signal, Long> limits = claim.migration().tuning().watched();
        if (claim.migration().lifecycle().state() == State.FINALIZING) {
            limits.keySet().retainAll(Set.of(Signal.REPLICATION_LAG));
        }
        return health.check(limits).call(report -> {
            checkedAt = System.nanoTime();
            holding = report.hold() != null;
            Migration.Trouble known = claim.migration().trouble();
            return report.equals(new Health.Report(known.hold(), known.warnings()))
                    ? Uni.createFrom().voidItem()
                    : claim.report(report);
        });
    }

    private boolean isCheckDue() {
        return since(checkedAt).compareTo(CHECK_EVERY) >= 0;
    }

    private Duration pause() {
        return Duration.ofMillis(claim.migration().pauseMs());
    }

    static Duration since(long nanoTime) {
        return Duration.ofNanos(System.nanoTime() - nanoTime);
    }
}
