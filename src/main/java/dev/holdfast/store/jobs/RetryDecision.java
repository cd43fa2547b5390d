package dev.holdfast.store.jobs;

import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** What a failed run does to its job: how many attempts are used, whether the job is dead, and when it runs next. */
record RetryDecision(Cause cause, String error, int attempts, boolean dead, Duration delay) {
    private static final Duration MAX_DELAY = Duration.ofDays(1);

    /**
     * Applies the table of causes in docs/keep-around.md.
     *
     * @param attempts the attempts that were used before this run
     * @param jitter between 0 and 1; it adds up to a quarter to the delay
     */
    static RetryDecision of(Problem problem, int attempts, Settings.Retries retries, double jitter) {
        Cause cause = Cause.of(problem);
        Duration backoff = backoff(retries.firstDelay(), attempts);
        Duration delay = switch (cause) {
            case UNAVAILABLE, TIMEOUT, CORRUPT -> backoff;
            case RESOURCE_EXHAUSTED -> Collections.max(List.of(backoff, problem.retryAfter()));
            case CIRCUIT_OPEN -> problem.retryAfter();
            case LEASE_HELD, CONTENDED -> Duration.ofMillis(500);
            case LEASE_UNAVAILABLE -> Duration.ofSeconds(2);
            // Resuming wakes the job. This delay matters only if the resume raced with the run.
            case PAUSED -> Duration.ofSeconds(30);
            case REFUSED -> Duration.ZERO;
        };
        int used = attempts + (usesAttempt(cause) ? 1 : 0);
        boolean dead =
                cause == Cause.CORRUPT || cause == Cause.REFUSED || (usesAttempt(cause) && used > retries.limit());
        return new RetryDecision(
                cause, problem.detail(), used, dead, delay.plusMillis((long) (delay.toMillis() * jitter / 4)));
    }

    static boolean usesAttempt(Cause cause) {
        return switch (cause) {
            case UNAVAILABLE, TIMEOUT, RESOURCE_EXHAUSTED, CORRUPT, REFUSED -> true;
            case CIRCUIT_OPEN, LEASE_HELD, LEASE_UNAVAILABLE, CONTENDED, PAUSED -> false;
        };
    }

    JobState state() {
        return dead ? JobState.DEAD : JobState.PENDING;
    }

    private static Duration backoff(Duration first, int attempts) {
        return Collections.min(List.of(first.multipliedBy(1L << Math.min(attempts, 30)), MAX_DELAY));
    }
}
