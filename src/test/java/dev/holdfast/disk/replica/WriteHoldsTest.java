package dev.holdfast.disk.replica;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.model.Sha;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class WriteHoldsTest {
    private static final Duration OVER = Duration.ofNanos(-1);

    private final WriteHolds holds = new WriteHolds();

    @Test
    void aHoldLapsesUnlessItIsRenewed() {
        UUID renewed = UUID.randomUUID();
        holds.hold(renewed, List.of(new Sha("1".repeat(40))), OVER);
        holds.hold(UUID.randomUUID(), List.of(new Sha("2".repeat(40))), OVER);
        assertThat(holds.tips()).isEmpty();

        holds.renew(renewed);

        assertThat(holds.tips()).containsExactly(new Sha("1".repeat(40)));
    }

    @Test
    void aLateRenewalDoesNotBringBackAHoldThatWasReleased() {
        UUID write = UUID.randomUUID();
        holds.hold(write, List.of(new Sha("1".repeat(40))));
        holds.release(write);

        holds.renew(write);

        assertThat(holds.tips()).isEmpty();
    }
}
