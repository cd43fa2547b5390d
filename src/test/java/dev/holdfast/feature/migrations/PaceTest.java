package dev.holdfast.feature.migrations;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PaceTest {
    @ParameterizedTest
    @CsvSource({"1, 5", "250, 5", "100000, 5", "1, 40", "100000, 40", "250, 2000", "250, 25000"})
    void theSizeSettlesWhereStatementsTakeWellUnder100Milliseconds(int start, long microsPerRow) {
        int size = start;
        for (int statement = 0; statement < 100; statement++) {
            size = Pace.nextSize(size, size, Duration.ofNanos(size * microsPerRow * 1000), 100_000, false);
        }

        assertThat(size * microsPerRow / 1000).isBetween(20L, 35L);
    }

    @ParameterizedTest
    @CsvSource({"0, 4, 2000", "0, 40, 250", "20, 10, 250", "0, 300, 100"})
    void withAPauseItGrowsPastTheDefaultOnlyWhileStatementsAreVeryShort(
            long latencyMillis, long microsPerRow, int settled) {
        int size = 50;
        for (int statement = 0; statement < 100; statement++) {
            Duration took = Duration.ofMillis(latencyMillis).plusNanos(size * microsPerRow * 1000);
            size = Pace.nextSize(size, size, took, 100_000, true);
        }

        assertThat(size).isBetween(settled - 2, settled);
    }

    @Test
    void itStaysBetweenOneAndItsCeiling() {
        assertThat(Pace.nextSize(1, 1, Duration.ofSeconds(9), 500, false)).isOne();
        assertThat(Pace.nextSize(499, 499, Duration.ZERO, 500, false)).isEqualTo(500);
    }

    @Test
    void theQuickEndOfABatchIsNoReasonToGrow() {
        assertThat(Pace.nextSize(200, 3, Duration.ofMillis(1), 500, false)).isEqualTo(200);
    }

    @Test
    void progressNeverClaimsTheEndEarly() {
        Progress overshot = new Progress(100L, 120, 120, 0, 10);

        assertThat(overshot.fraction(false)).isLessThan(1);
        assertThat(overshot.secondsLeft(50)).isNull();
        assertThat(new Progress(100L, 25, 25, 0, 10).secondsLeft(50)).isEqualTo(8);
        assertThat(new Progress(100L, 25, 25, 0, 10).secondsLeft(1)).isEqualTo(75);
    }
}
