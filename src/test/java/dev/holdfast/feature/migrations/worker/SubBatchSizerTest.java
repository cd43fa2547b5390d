package dev.holdfast.feature.migrations.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SubBatchSizerTest {
    @ParameterizedTest
    @CsvSource({"1, 5", "250, 5", "100000, 5", "1, 40", "100000, 40", "250, 2000", "250, 25000"})
    void theSizeSettlesWhereStatementsTakeWellUnder100Milliseconds(int start, long microsPerRow) {
        int size = start;
        for (int statement = 0; statement < 100; statement++) {
            size = SubBatchSizer.nextSize(size, size, Duration.ofNanos(size * microsPerRow * 1000), 100_000, false);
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
            size = SubBatchSizer.nextSize(size, size, took, 100_000, true);
        }

        assertThat(size).isBetween(settled - 2, settled);
    }

    @Test
    void itStaysBetweenOneAndItsCeiling() {
        assertThat(SubBatchSizer.nextSize(1, 1, Duration.ofSeconds(9), 500, false))
                .isOne();
        assertThat(SubBatchSizer.nextSize(499, 499, Duration.ZERO, 500, false)).isEqualTo(500);
    }

    @Test
    void theQuickEndOfABatchIsNoReasonToGrow() {
        assertThat(SubBatchSizer.nextSize(200, 3, Duration.ofMillis(1), 500, false))
                .isEqualTo(200);
    }
}
