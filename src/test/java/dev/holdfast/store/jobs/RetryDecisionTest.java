package dev.holdfast.store.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RetryDecisionTest {
    private static final Settings.Retries DEFAULTS = new Settings.Retries(20, Duration.ofSeconds(1));

    @Test
    void theDelayDoublesFromASecondUpToADay() {
        assertThat(IntStream.of(0, 1, 2, 16, 17, 999)
                        .mapToObj(used -> after(Cause.UNAVAILABLE, used).delay().toSeconds()))
                .containsExactly(1L, 2L, 4L, 65_536L, 86_400L, 86_400L);
    }

    @Test
    void jitterAddsUpToAQuarter() {
        assertThat(RetryDecision.of(Cause.TIMEOUT.because("late"), 2, DEFAULTS, 1)
                        .delay())
                .hasSeconds(5);
    }

    @Test
    void aJobDiesWhenItsTwentiethRetryFails() {
        for (Cause cause : List.of(Cause.UNAVAILABLE, Cause.TIMEOUT, Cause.RESOURCE_EXHAUSTED)) {
            assertThat(after(cause, 19))
                    .returns(20, RetryDecision::attempts)
                    .returns(JobState.PENDING, RetryDecision::state);
            assertThat(after(cause, 20))
                    .returns(cause, RetryDecision::cause)
                    .returns(JobState.DEAD, RetryDecision::state);
        }
    }

    @Test
    void whatWasNotTriedUsesNoAttemptAndDoesNotBackOff() {
        for (Cause cause :
                List.of(Cause.CIRCUIT_OPEN, Cause.LEASE_HELD, Cause.LEASE_UNAVAILABLE, Cause.CONTENDED, Cause.PAUSED)) {
            assertThat(after(cause, 20))
                    .returns(cause, RetryDecision::cause)
                    .returns(20, RetryDecision::attempts)
                    .returns(JobState.PENDING, RetryDecision::state)
                    .returns(after(cause, 0).delay(), RetryDecision::delay);
        }
    }

    @Test
    void corruptionIsDeadAtOnce() {
        assertThat(after(Cause.CORRUPT, 0).dead()).isTrue();
    }

    @Test
    void anExhaustedStorageIsLeftAloneForAsLongAsItAsks() {
        Problem full = Cause.RESOURCE_EXHAUSTED.because("full").retryAfter(Duration.ofSeconds(5));

        assertThat(RetryDecision.of(full, 0, DEFAULTS, 0).delay()).hasSeconds(5);
        assertThat(RetryDecision.of(full, 4, DEFAULTS, 0).delay()).hasSeconds(16);
    }

    @Test
    void aBugIsRetriedAsUnavailable() {
        assertThat(RetryDecision.of(ErrorCode.INTERNAL.because("bug"), 0, DEFAULTS, 0))
                .returns(Cause.UNAVAILABLE, RetryDecision::cause)
                .returns(JobState.PENDING, RetryDecision::state);
    }

    private static RetryDecision after(Cause cause, int used) {
        return RetryDecision.of(cause.because("test"), used, DEFAULTS, 0);
    }
}
