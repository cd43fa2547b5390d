package dev.holdfast.feature.webhooks;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.platform.outbound.Reply;
import dev.holdfast.store.events.Event;
import io.vertx.core.buffer.Buffer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DeliveryRulesTest {
    private static final Duration SECOND = Duration.ofSeconds(1);

    @Test
    void onlyA2xxIsADelivery() {
        assertThat(IntStream.range(100, 600)
                        .filter(status -> DeliveryRules.error(new Reply.Answered(status, Buffer.buffer()))
                                .isEmpty()))
                .isEqualTo(IntStream.range(200, 300).boxed().toList());
        assertThat(DeliveryRules.error(new Reply.Failed("could not be reached")))
                .hasValue("The receiver could not be reached.");
    }

    @Test
    void anErrorDoesNotQuoteTheAnswer() {
        assertThat(DeliveryRules.error(new Reply.Answered(404, Buffer.buffer("No /hook?key=whisper"))))
                .hasValue("The receiver answered with the status 404.");
    }

    @Test
    void theBackOffDoublesUpToItsLimitAndNeverEnds() {
        assertThat(IntStream.of(1, 2, 3, 9, 10, Integer.MAX_VALUE)
                        .mapToObj(failures ->
                                DeliveryRules.backOff(SECOND, failures, 0).toSeconds()))
                .containsExactly(1L, 2L, 4L, 256L, 300L, 300L);
        assertThat(DeliveryRules.backOff(SECOND, 50, 1)).isEqualTo(Duration.ofMinutes(4));
        assertThat(DeliveryRules.backOff(Duration.ofMillis(1), 1, 1)).isPositive();
    }

    @Test
    void largeEventsAreReadAheadLessFarButNeverLeftOut() {
        assertThat(DeliveryRules.readAhead(Collections.nCopies(32, pins(1)))).hasSize(32);
        assertThat(DeliveryRules.readAhead(Collections.nCopies(32, pins(400)))).hasSize(3);
        assertThat(DeliveryRules.readAhead(List.of(pins(1000), pins(1)))).containsExactly(pins(1000));
    }

    @Test
    void theCursorIsStoredLongBeforeItsEventsAreDropped() {
        assertThat(DeliveryRules.waitForMatch(Duration.ofDays(30))).isEqualTo(Duration.ofSeconds(10));
        assertThat(DeliveryRules.waitForMatch(Duration.ofSeconds(10))).isEqualTo(SECOND);
    }

    @Test
    void aGapHidesAPauseAndAPauseHidesFailures() {
        assertThat(WebhookState.of(true, true, 3)).isEqualTo(WebhookState.BEHIND);
        assertThat(WebhookState.of(false, true, 3)).isEqualTo(WebhookState.PAUSED);
        assertThat(WebhookState.of(false, false, 3)).isEqualTo(WebhookState.FAILING);
        assertThat(WebhookState.of(false, false, 0)).isEqualTo(WebhookState.ACTIVE);
    }

    private static Event pins(int count) {
        return new ObjectMapper().convertValue(Map.of("shas", Collections.nCopies(count, "0".repeat(40))), Event.class);
    }
}
