package dev.holdfast.feature.webhooks;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.delay;
import static dev.holdfast.platform.async.Unis.inBackground;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.feature.webhooks.WebhookClaims.Claim;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.platform.logging.RequestId;
import dev.holdfast.store.events.EventWaiters;
import io.quarkus.runtime.Startup;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * This node's share of the webhooks. Once a second it claims those that are free, and sees to it that one {@link DeliveryLoop} runs for
 * each claim that it holds. A loop that ends, for whatever reason, gives its claim back, and the next poll of any node takes it.
 */
@Startup
@Singleton
public class WebhookRunner {
    /** The poll of each second would make a shorter back-off much longer. */
    private static final Duration SHORT_BACK_OFF = Duration.ofSeconds(2);

    private final RateLimitedLog log = new RateLimitedLog(WebhookRunner.class);
    private final Map<Claim, DeliveryLoop> loops = new HashMap<>();
    private final WebhookClaims claims;
    private final EventWaiters waiters;
    private final EventSender sender;
    private final Settings settings;
    private final Vertx vertx;

    /** One poll runs at a time, so an older list of claims never replaces a newer one. */
    private final Batcher<Boolean, Boolean, Boolean> polls = new Batcher<>(
            (key, callers) -> pollOnce().replaceWith(Batcher.Answers.same(callers.size(), just(true))), caller -> 1);

    private volatile boolean leaving;

    WebhookRunner(WebhookClaims claims, EventWaiters waiters, EventSender sender, Settings settings, Vertx vertx) {
        this.claims = claims;
        this.waiters = waiters;
        this.sender = sender;
        this.settings = settings;
        this.vertx = vertx;
    }

    /** Begins no further delivery. Each webhook is free for other nodes as soon as its delivery in flight is over. */
    public synchronized void handOver() {
        leaving = true;
        List.copyOf(loops.values()).forEach(DeliveryLoop::stop);
    }

    public synchronized boolean idle() {
        return loops.isEmpty();
    }

    /** Gives back the claims whose deliveries are still in flight. The next holder sends those events again. */
    public synchronized void abandonDeliveries() {
        List.copyOf(loops.values()).forEach(DeliveryLoop::abandon);
    }

    /** Looks for free webhooks now, without waiting for the result. */
    void poll() {
        inBackground(tick());
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> tick() {
        return log.survive("Claiming webhooks", polls.submit(true, true));
    }

    private Uni<Void> pollOnce() {
        return when(!leaving, () -> claims.take().map(Set::copyOf).invoke(this::runOnly));
    }

    private synchronized void runOnly(Set<Claim> held) {
        Map.copyOf(loops).forEach((claim, loop) -> {
            if (!held.contains(claim)) {
                loop.stop();
            }
        });
        held.stream().filter(claim -> !loops.containsKey(claim)).toList().forEach(this::begin);
    }

    private synchronized void begin(Claim claim) {
        DeliveryLoop loop = new DeliveryLoop(claim, claims, waiters, sender, settings, this::pollAfter);
        loops.put(claim, loop);
        if (leaving) {
            loop.stop();
        }
        Uni<Void> whole = deferred(loop::run)
                .onFailure()
                .invoke(failure -> report(claim, failure))
                .eventually(() -> log.survive("Giving back a webhook", claims.giveBack(claim)))
                .eventually(() -> forget(claim));
        RequestId.runAs(vertx, "webhook-" + claim.webhookId(), () -> inBackground(whole));
    }

    private void report(Claim claim, Throwable failure) {
        Problem problem = Problem.of(failure);
        String cause = problem.code() == ErrorCode.INVALID_STATE
                ? "The event feed has a gap. GET /webhooks/" + claim.webhookId() + " says whether it is behind."
                : problem.detail();
        log.warn("interrupted", () -> "Webhook " + claim.webhookId() + " was interrupted: " + cause);
    }

    private synchronized void forget(Claim claim) {
        loops.remove(claim);
    }

    private void pollAfter(Duration backOff) {
        if (backOff.compareTo(SHORT_BACK_OFF) <= 0) {
            inBackground(delay(backOff).invoke(this::poll));
        }
    }
}
