package dev.holdfast.feature.webhooks;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.feature.webhooks.WebhooksTable.Standing;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;

/** The gauges of the whole installation's webhooks: how many are in each state, and the longest lag. Every node reports the same numbers. */
@Singleton
class WebhookGauges {
    private final RateLimitedLog quiet = new RateLimitedLog(WebhookGauges.class);
    private final Database database;
    private final WebhooksTable webhooks;
    private volatile List<Standing> standings = List.of();

    WebhookGauges(Database database, WebhooksTable webhooks, MeterRegistry metrics) {
        this.database = database;
        this.webhooks = webhooks;
        for (WebhookState state : WebhookState.values()) {
            metrics.gauge("holdfast.webhooks", Tags.of("state", state.label()), this, self -> self.count(state));
        }
        metrics.gauge("holdfast.webhook.lag.seconds", this, WebhookGauges::longestLag);
    }

    @Scheduled(every = "5s", concurrentExecution = SKIP)
    Uni<Void> measure() {
        return quiet.survive("Measuring webhooks", webhooks.standings(database).invoke(latest -> standings = latest));
    }

    private double count(WebhookState state) {
        return (double) standings.stream().filter(each -> each.state() == state).count();
    }

    private double longestLag() {
        return standings.stream().mapToDouble(Standing::lagSeconds).max().orElse(0);
    }
}
