package dev.holdfast.feature.webhooks;

import static dev.holdfast.platform.async.Unis.deferred;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.platform.outbound.Endpoint;
import dev.holdfast.platform.outbound.OutboundClient;
import dev.holdfast.store.events.Event;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** Makes one attempt to deliver one event, and counts it. */
@Singleton
class EventSender {
    private static final String METRIC = "holdfast.webhook.deliveries";
    private static final String PREVIOUS_EVENT = "Holdfast-Previous-Event";

    private final RateLimitedLog log = new RateLimitedLog(EventSender.class);
    private final OutboundClient client;
    private final ObjectMapper json;
    private final Duration timeout;
    private final Counter delivered;
    private final Counter failed;

    EventSender(OutboundClient client, ObjectMapper json, MeterRegistry metrics, Settings settings) {
        this.client = client;
        this.json = json;
        this.timeout = settings.webhookTimeout();
        this.delivered = metrics.counter(METRIC, "outcome", "delivered");
        this.failed = metrics.counter(METRIC, "outcome", "failed");
    }

    /**
     * Gives what went wrong, or nothing if the receiver took the event.
     *
     * @param previousId the last event that the database knows the receiver to have taken, or 0. A restored database has no record of
     *     what it lost, so only the receiver can notice the loss: it has taken a later event than this
     */
    Uni<Optional<String>> send(long webhookId, Endpoint endpoint, Event event, long previousId) {
        Map<String, String> headers = Map.of(PREVIOUS_EVENT, Long.toString(previousId));
        String messageId = "msg_" + webhookId + "_" + event.id();
        return deferred(() -> client.deliver(endpoint, messageId, headers, encode(event), timeout))
                .map(DeliveryRules::error)
                .invoke(error -> error.ifPresentOrElse(text -> report(webhookId, event, text), delivered::increment));
    }

    private void report(long webhookId, Event event, String error) {
        failed.increment();
        log.warn("delivery", () -> "Webhook " + webhookId + " could not deliver event " + event.id() + ": " + error);
    }

    private String encode(Event event) {
        try {
            return json.writeValueAsString(event);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
