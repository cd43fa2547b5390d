package dev.holdfast.feature.migrations.state;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BatchProgressTest {
    @Test
    void progressNeverClaimsTheEndEarly() {
        BatchProgress overshot = new BatchProgress(100L, 120, 120, 0, 10);

        assertThat(overshot.fraction(false)).isLessThan(1);
        assertThat(overshot.secondsLeft(50)).isNull();
        assertThat(new BatchProgress(100L, 25, 25, 0, 10).secondsLeft(50)).isEqualTo(8);
        assertThat(new BatchProgress(100L, 25, 25, 0, 10).secondsLeft(1)).isEqualTo(75);
    }
}
