package dev.holdfast.feature.webhooks;

import dev.holdfast.platform.outbound.Reply;
import dev.holdfast.store.events.Event;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The decisions about deliveries: what counts as one, when to try again, and how much to read ahead. */
final class DeliveryRules {
    static final Duration LONGEST_BACK_OFF = Duration.ofMinutes(5);

    /** The events that a webhook has read stay in memory for as long as its receiver takes. So it keeps about this many changes and SHAs. */
    private static final int ITEMS_READ_AHEAD = 1000;

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

    private DeliveryRules() {}

    /** What went wrong, or empty if the receiver took the event. It quotes neither the URL nor the answer, which may repeat the URL. */
    static Optional<String> error(Reply reply) {
        if (!(reply instanceof Reply.Answered answer)) {
            return Optional.of("The receiver " + ((Reply.Failed) reply).reason() + ".");
        }
        String redirect = answer.status() / 100 == 3 ? ", and no redirect is followed" : "";
        return answer.status() / 100 == 2
                ? Optional.empty()
                : Optional.of("The receiver answered with the status " + answer.status() + redirect + ".");
    }

    /**
     * Doubles with each failure in a row. Up to a fifth is taken off, so that webhooks which failed together do not return together.
     *
     * @param random from 0 to 1
     */
    static Duration backOff(Duration first, int failures, double random) {
        double millis = Math.min(first.toMillis() * Math.pow(2, failures - 1), (double) LONGEST_BACK_OFF.toMillis());
        return Duration.ofMillis((long) Math.ceil(millis * (1 - random / 5)));
    }

    /** The first events of those that were read, as many as may stay in memory. */
    static List<Event> readAhead(List<Event> events) {
        int count = 0;
        for (int items = 0; count < events.size() && items < ITEMS_READ_AHEAD; count++) {
            items += events.get(count).items();
        }
        return List.copyOf(events.subList(0, count));
    }

    /** How long a webhook waits for a match before it stores its cursor, which must happen well before the events there are dropped. */
    static Duration waitForMatch(Duration history) {
        Duration share = history.dividedBy(10);
        return share.compareTo(LONGEST_WAIT) < 0 ? share : LONGEST_WAIT;
    }
}
