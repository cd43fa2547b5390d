package dev.holdfast.feature.webhooks;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.feature.webhooks.WebhookClaims.Claim;
import dev.holdfast.feature.webhooks.WebhookClaims.Claimed;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.store.events.Event;
import dev.holdfast.store.events.EventFeed.Slice;
import dev.holdfast.store.events.EventWaiters;
import dev.holdfast.store.events.EventWaiters.Pace;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/**
 * The deliveries of one webhook under one claim. It repeats these steps until an attempt fails, the claim ends, or it is stopped:
 *
 * <ol>
 *   <li>Wait for events that match. If none comes, move the cursor past those that did not.
 *   <li>Check the claim, because an operator may have changed the webhook during the wait.
 *   <li>Send one event, and then move the cursor to it. That statement checks the claim for the next event.
 * </ol>
 *
 * A crash between sending an event and moving the cursor makes the next holder send that event again. The loop holds no thread and no
 * connection to PostgreSQL while it waits for the feed or the receiver. Only {@link #stop} and {@link #abandon} may be
 * called while it runs.
 */
final class DeliveryLoop {
    private static final int MOST_EVENTS_PER_READ = 32;

    private final Claim claim;
    private final WebhookClaims claims;
    private final EventWaiters waiters;
    private final EventSender sender;
    private final Settings settings;
    private final Consumer<Duration> onBackOff;
    private final Queue<Event> unsent = new ArrayDeque<>();
    private final CompletableFuture<Boolean> abandoned = new CompletableFuture<>();

    private long cursor;
    private long lastDelivered;
    private int failures;
    private int eventsPerRead = 1;

    private volatile boolean stopped;
    private volatile CompletableFuture<Optional<Slice>> interruption = new CompletableFuture<>();

    /** @param onBackOff is told how long the webhook rests, once a failed attempt has been recorded */
    DeliveryLoop(
            Claim claim,
            WebhookClaims claims,
            EventWaiters waiters,
            EventSender sender,
            Settings settings,
            Consumer<Duration> onBackOff) {
        this.claim = claim;
        this.claims = claims;
        this.waiters = waiters;
        this.sender = sender;
        this.settings = settings;
        this.onBackOff = onBackOff;
    }

    Uni<Void> run() {
        Uni<Void> deliveries = claims.load(claim).chain(found -> whenPresent(found, this::follow));
        return Uni.combine()
                .any()
                .of(deliveries, Uni.createFrom().completionStage(abandoned).replaceWithVoid());
    }

    /** Ends a wait for events at once. A delivery in flight is finished and recorded. */
    void stop() {
        stopped = true;
        interruption.complete(Optional.empty());
    }

    /** Ends the loop at once. A delivery in flight counts as neither made nor failed. */
    void abandon() {
        abandoned.complete(true);
    }

    private Uni<Void> follow(Claimed webhook) {
        cursor = webhook.cursor();
        lastDelivered = webhook.lastDelivered();
        failures = webhook.failures();
        return Loops.<Boolean>repeatWhile(() -> step(webhook), goOn -> goOn);
    }

    /** This and the steps below tell whether to go on. */
    private Uni<Boolean> step(Claimed webhook) {
        if (stopped) {
            return just(false);
        }
        return unsent.isEmpty()
                ? awaitEvents(webhook).chain(slice -> slice.map(this::take).orElse(just(false)))
                : deliver(webhook, unsent.remove());
    }

    /** Empty if the loop was stopped. */
    private Uni<Optional<Slice>> awaitEvents(Claimed webhook) {
        interruption = new CompletableFuture<>();
        if (stopped) {
            return just(Optional.empty());
        }
        Duration wait = DeliveryRules.waitForMatch(settings.upkeep().history());
        Uni<Optional<Slice>> slice = waiters.await(cursor, webhook.filter(), eventsPerRead, wait, Pace.RELAXED)
                .map(Optional::of);
        return Uni.combine().any().of(slice, Uni.createFrom().completionStage(interruption));
    }

    private Uni<Boolean> take(Slice slice) {
        if (slice.events().isEmpty()) {
            boolean moved = slice.position() != cursor;
            cursor = slice.position();
            return moved ? claims.passed(claim, cursor) : just(true);
        }
        unsent.addAll(DeliveryRules.readAhead(slice.events()));
        eventsPerRead = Math.min(2 * unsent.size(), MOST_EVENTS_PER_READ);
        return claims.holds(claim);
    }

    private Uni<Boolean> deliver(Claimed webhook, Event event) {
        return sender.send(claim.webhookId(), webhook.endpoint(Instant.now()), event, lastDelivered)
                .chain(error -> error.isEmpty() ? recordDelivery(event) : recordFailure(event, error.get()));
    }

    private Uni<Boolean> recordDelivery(Event event) {
        cursor = event.id();
        lastDelivered = event.id();
        failures = 0;
        return claims.delivered(claim, event.id());
    }

    private Uni<Boolean> recordFailure(Event event, String error) {
        failures++;
        Duration backOff = DeliveryRules.backOff(
                settings.retries().firstDelay(),
                failures,
                ThreadLocalRandom.current().nextDouble());
        return claims.failed(
                        claim, event.id(), failures, "Event " + event.id() + " was not delivered. " + error, backOff)
                .invoke(() -> onBackOff.accept(backOff))
                .replaceWith(false);
    }
}
