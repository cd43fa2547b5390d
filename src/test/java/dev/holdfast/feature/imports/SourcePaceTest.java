package dev.holdfast.feature.imports;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class SourcePaceTest {
    private Duration now = Duration.ZERO;
    private final SourcePace pace = new SourcePace(() -> now.toNanos());

    @Test
    void aSlowSourceMayTakeHoursButOneThatTricklesIsCutOff() {
        minutes(600, 128 << 10);

        assertThatThrownBy(() -> minutes(11, 1000)).hasMessageContaining("cut off");
    }

    private void minutes(int count, long bytesInEach) {
        for (int minute = 0; minute < count; minute++) {
            now = now.plusMinutes(1);
            pace.requireKeptUp();
            pace.delivered(bytesInEach);
        }
    }
}
