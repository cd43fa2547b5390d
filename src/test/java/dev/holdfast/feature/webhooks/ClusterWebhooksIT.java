package dev.holdfast.feature.webhooks;

import static dev.holdfast.feature.webhooks.Hook.rename;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Webhooks while nodes stop and events are dropped. Redis is down throughout. The fourth test leaves only one node running. */
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ClusterWebhooksIT {
    private static Cluster cluster;
    private static Stores stores;
    private static Repo repo;

    private final Receiver receiver = new Receiver();

    @BeforeAll
    static void start() {
        stores = Stores.withIsolatedRedis();
        cluster = Cluster.start(
                stores,
                2,
                node -> node.env(Map.of(
                        "HOLDFAST_GRACE", "0",
                        "HOLDFAST_HISTORY", "1h",
                        "HOLDFAST_WEBHOOK_TIMEOUT", "10m",
                        "HOLDFAST_STOP_DELAY", "0")));
        repo = Repo.create(cluster.node(0));
        stores.redis().stop();
    }

    @AfterAll
    static void stop() {
        cluster.close();
        stores.close();
    }

    @AfterEach
    void removeTheWebhooks() {
        try (receiver) {
            stores.sql("DELETE FROM webhooks");
        }
    }

    @Test
    @Order(1)
    void oneThatFallsBehindTheRetentionSaysSoAndOneThatMatchesNothingDoesNotFallBehind() {
        Node node = repo.node();
        Hook choosy = Hook.create(node, Map.of("url", receiver.url(), "types", List.of("pins_kept")));
        Hook hook = Hook.create(node, Map.of("url", receiver.url(), "paused", true));
        List<Long> events = rename(repo, 4);
        await().until(() -> cursorOf(choosy) >= events.get(3));

        stores.sql("UPDATE events SET at = at - interval '2 hours' WHERE id <= ?", events.get(1));
        hook.awaitState("behind");
        hook.patch(Map.of("paused", false)).body("state", equalTo("behind"));

        hook.get().body("last_error", containsString("HOLDFAST_HISTORY"));
        assertThat(oldestEventId(hook)).isEqualTo(events.get(2));
        await().until(() -> cluster.node(1).metric("holdfast_webhooks", "state=behind") == 1);
        choosy.get().body("state", equalTo("active"), "lag_seconds", equalTo(0f));
        problem(hook.retry(), 409, "invalid_state");
        problem(hook.redeliver(events.get(1)), 409, "invalid_state");
        assertThat(receiver.deliveries()).isEmpty();

        hook.redeliver(events.get(2)).body("state", equalTo("active"), "oldest_event_id", nullValue());
        hook.awaitDelivered(events.get(3));
        assertThat(receiver.eventIds().stream().distinct()).isEqualTo(events.subList(2, 4));
    }

    @Test
    @Order(2)
    void oneThatWasSendingAnEventWhenTheDatabaseLostItSaysSo() {
        Hook hook = Hook.create(repo.node(), Map.of("url", receiver.url()));
        long kept = rename(repo, 1).get(0);
        hook.awaitDelivered(kept);
        CountDownLatch inFlight = receiver.hold();
        long lost = rename(repo, 1).get(0);
        await().until(() -> receiver.eventIds().contains(lost));

        stores.sql("DELETE FROM events WHERE id > %1$d; UPDATE event_feed SET newest_id = %1$d".formatted(kept));
        inFlight.countDown();
        hook.awaitState("behind");
        hook.get().body("last_error", containsString("restore"));
        await().until(() ->
                stores.sql("SELECT id FROM webhooks WHERE claim IS NOT NULL").isEmpty());
        long next = rename(repo, 1).get(0);

        assertThat(oldestEventId(hook)).isEqualTo(next);
        assertThat(receiver.eventIds()).doesNotContain(next);
        hook.redeliver(next).statusCode(200);
        hook.awaitDelivered(next);
    }

    @Test
    @Order(3)
    void aNodeThatWasFrozenInMidDeliveryDoesNotMoveTheCursorAfterAnotherTookOver() {
        CountDownLatch first = receiver.hold();
        Hook hook = Hook.create(repo.node(), Map.of("url", receiver.url()));
        List<Long> events = rename(repo, 2);
        receiver.awaitRequests(1);
        Node frozen = holderOf(hook);
        double delivered = frozen.metric("holdfast_webhook_deliveries_total", "outcome=delivered");
        CountDownLatch second = receiver.hold();

        frozen.freeze();
        receiver.awaitRequests(2);
        first.countDown();
        frozen.resume();
        await().until(() -> frozen.metric("holdfast_webhook_deliveries_total", "outcome=delivered") > delivered);

        hook.via(frozen).get().body("last_event_id", nullValue());
        assertThat(receiver.eventIds()).containsOnly(events.get(0));
        second.countDown();
        hook.awaitDelivered(events.get(1));
    }

    @Test
    @Order(4)
    void anotherNodeGoesOnWhereAKilledOrAStoppedOneLeftOff() {
        Hook hook = Hook.create(repo.node(), Map.of("url", receiver.url()));
        long first = rename(repo, 1).get(0);
        hook.awaitDelivered(first);
        int before = receiver.deliveries().size();
        receiver.hold();
        List<Long> events = rename(repo, 3);
        receiver.awaitRequests(before + 1);
        Node killed = holderOf(hook);
        Node survivor = cluster.node(killed.name().equals("a") ? "b" : "a");
        receiver.answer(204);

        killed.kill();
        hook.via(survivor).awaitDelivered(events.get(2));
        assertSentAgainAndInOrder(events, before);

        before = receiver.deliveries().size();
        receiver.hold();
        events = rename(repo.via(survivor), 2);
        receiver.awaitRequests(before + 1);
        receiver.answer(204);
        survivor.stop();
        assertThat(stores.sql("SELECT id FROM webhooks WHERE claim IS NOT NULL"))
                .as("claims that others would have to wait out")
                .isEmpty();

        assertThat(survivor.log()).doesNotContain("Webhook " + hook.id());

        killed.env("HOLDFAST_WEBHOOK_TIMEOUT", "2s").start();
        hook.via(killed).awaitDelivered(events.get(1));
        assertSentAgainAndInOrder(events, before);
    }

    @Test
    @Order(5)
    void aReceiverThatNeverAnswersShowsAsFailuresAndLag() {
        Node node = cluster.nodes().stream().filter(Node::isRunning).findFirst().orElseThrow();
        receiver.hold();
        Hook hook = Hook.create(node, Map.of("url", receiver.url()));
        long event = rename(repo.via(node), 1).get(0);

        hook.awaitState("failing");
        hook.get().body("last_error", containsString("Event " + event));
        await().until(() -> node.metric("holdfast_webhooks", "state=failing") == 1
                && node.metric("holdfast_webhook_lag_seconds") >= 2);
        assertThat(node.metric("holdfast_webhook_deliveries_total", "outcome=failed"))
                .isPositive();
    }

    /** The first of the events was in flight. A node that is starved of processor time loses its claim too, which may repeat others. */
    private void assertSentAgainAndInOrder(List<Long> events, int earlierRequests) {
        List<Long> sent = receiver.eventIds().stream().skip(earlierRequests).toList();
        assertThat(sent).startsWith(events.get(0), events.get(0));
        assertThat(sent.stream().distinct()).isEqualTo(events);
    }

    private static Node holderOf(Hook hook) {
        return cluster.node(stores.value(
                String.class,
                "SELECT name FROM nodes JOIN webhooks ON claimed_by = process_id WHERE id = ?",
                hook.id()));
    }

    private static long cursorOf(Hook hook) {
        return stores.value(Long.class, "SELECT after_id FROM webhooks WHERE id = ?", hook.id());
    }

    private static long oldestEventId(Hook hook) {
        return hook.get().extract().jsonPath().getLong("oldest_event_id");
    }
}
