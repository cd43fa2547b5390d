package dev.holdfast.feature.webhooks;

import static dev.holdfast.feature.webhooks.Hook.rename;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.greaterThan;
import static org.hamcrest.Matchers.not;
import static org.hamcrest.Matchers.notNullValue;
import static org.hamcrest.Matchers.nullValue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.standardwebhooks.exceptions.WebhookVerificationException;
import dev.holdfast.feature.webhooks.Receiver.Delivery;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WebhooksIT {
    private final Node node = Node.shared();
    private final Api admin = node.api();
    private final Repo repo = Repo.create(node);
    private final Receiver receiver = new Receiver();
    private final Receiver other = new Receiver();
    private final List<Hook> hooks = new ArrayList<>();

    @AfterEach
    void removeTheWebhooks() {
        try (receiver;
                other) {
            hooks.forEach(hook -> admin.delete(hook.path()));
        }
    }

    @Test
    void eachEventAfterTheCreationArrivesInOrderSignedAndAsTheFeedHasIt() throws Exception {
        double counted = node.metric("holdfast_webhook_deliveries_total", "outcome=delivered");
        Hook hook = hook(receiver.url());
        hook.get().body("state", equalTo("active"), "last_event_id", nullValue(), "types", nullValue());

        repo.pin("review", repo.pushCommits("main", 1).get(0)).statusCode(200);
        List<Long> renames = rename(repo, 5);
        hook.awaitDelivered(renames.get(4));

        List<JsonNode> feed = new ObjectMapper()
                .readTree(admin.get("/events?repository_id=" + repo.id())
                        .extract()
                        .asByteArray())
                .valueStream()
                .toList();
        assertThat(receiver.deliveries()).map(Delivery::event).isEqualTo(feed.subList(1, feed.size()));
        assertThat(receiver.deliveries()).map(Delivery::messageId).doesNotHaveDuplicates();
        for (Delivery delivery : receiver.deliveries()) {
            delivery.verify(hook.secret());
            assertThat(delivery.headers().getFirst("Content-Type")).isEqualTo("application/json");
        }
        hook.get().body("lag_seconds", equalTo(0f), "failures", equalTo(0), "last_delivered_at", notNullValue());
        assertThat(node.metric("holdfast_webhook_deliveries_total", "outcome=delivered"))
                .isGreaterThanOrEqualTo(counted + feed.size() - 1);
    }

    @Test
    void aDeliveryNamesTheOneBeforeItSoThatTheReceiverNoticesWhatARestoreUndid() {
        Hook hook = hook(receiver.url());
        List<Long> events = rename(repo, 2);
        hook.awaitDelivered(events.get(1));

        // The webhook goes back to a backup from between the two events. The second leaves its view, but stays for the
        // node's other readers.
        hook.patch(Map.of("paused", true)).statusCode(200);
        node.stores()
                .sql(
                        "UPDATE webhooks SET after_id = ?, last_event_id = ? WHERE id = ?",
                        events.get(0),
                        events.get(0),
                        hook.id());
        node.stores().sql("UPDATE events SET repository_id = 0 WHERE id = ?", events.get(1));
        hook.patch(Map.of("paused", false)).statusCode(200);
        hook.awaitDelivered(rename(repo, 1).get(0));

        assertThat(receiver.deliveries())
                .map(delivery -> Long.valueOf(delivery.headers().getFirst("Holdfast-Previous-Event")))
                .containsExactly(0L, events.get(0), events.get(0));
    }

    @Test
    void aFilterLeavesEventsOutUntilItIsRemoved() {
        Repo stranger = Repo.create(node);
        Hook hook = hook(receiver.url(), Map.of("types", List.of(" Repository_Renamed ", "repository_renamed")));
        hook.get().body("types", contains("repository_renamed"));

        rename(stranger, 1);
        repo.pushCommits("main", 1);
        List<Long> own = rename(repo, 1);
        hook.awaitDelivered(own.get(0));
        assertThat(receiver.eventIds()).isEqualTo(own);

        hook.patch("{\"repository_ids\": null}")
                .body("repository_ids", nullValue(), "types", contains("repository_renamed"));
        hook.awaitDelivered(rename(stranger, 1).get(0));
        hook.patch("{\"types\": null, \"repository_ids\": [" + repo.id() + "]}").body("types", nullValue());
        repo.pushCommits("topic", 1);

        assertThat(receiver.awaitRequests(3).get(2).event().get("type").asText())
                .isEqualTo("refs_changed");
    }

    @Test
    void aFailedEventIsSentAgainUnderItsIdAndHoldsTheLaterOnesBack() throws Exception {
        receiver.answer(503);
        Hook hook = hook(receiver.url());
        List<Long> events = rename(repo, 3);

        List<Delivery> attempts = receiver.awaitRequests(2);
        assertThat(attempts).map(Delivery::eventId).containsOnly(events.get(0));
        assertThat(attempts)
                .map(Delivery::messageId)
                .containsOnly(attempts.get(0).messageId());
        attempts.get(1).verify(hook.secret());
        hook.get()
                .body("state", equalTo("failing"), "failures", greaterThan(0), "lag_seconds", greaterThan(0f))
                .body("last_error", containsString("503"), "next_attempt_at", notNullValue());

        receiver.answer(200);
        hook.awaitDelivered(events.get(2));
        assertThat(receiver.eventIds()).isSorted().containsAll(events);
        hook.get().body("state", equalTo("active"), "last_error", nullValue(), "next_attempt_at", nullValue());
    }

    @Test
    void aRetryEndsTheBackOff() {
        Hook hook = hook(receiver.url(), Map.of("paused", true));
        List<Long> events = rename(repo, 1);
        node.stores()
                .sql(
                        "UPDATE webhooks SET paused = false, failures = 30, next_attempt_at = now() + interval '1 hour' WHERE id = ?",
                        hook.id());

        hook.retry().statusCode(200);

        hook.awaitDelivered(events.get(0));
        hook.retry().statusCode(200).body("state", equalTo("active"));
    }

    @Test
    void noRedirectIsFollowedAndANewUrlGetsWhatWaits() {
        receiver.behave(exchange -> {
            exchange.getResponseHeaders().add("Location", other.url());
            exchange.sendResponseHeaders(307, -1);
        });
        Hook hook = hook(receiver.url());
        List<Long> events = rename(repo, 1);

        hook.awaitState("failing");
        hook.get().body("last_error", containsString("no redirect is followed"));
        assertThat(other.deliveries()).isEmpty();

        hook.patch(Map.of("url", other.url())).body("state", equalTo("active"), "failures", equalTo(0));
        hook.awaitDelivered(events.get(0));
        assertThat(other.eventIds()).isEqualTo(events);
    }

    @Test
    void aSuccessWithALongBodyIsADelivery() {
        receiver.behave(exchange -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(new byte[1 << 20]);
        });
        Hook hook = hook(receiver.url());
        List<Long> events = rename(repo, 2);

        hook.awaitDelivered(events.get(1));

        assertThat(receiver.eventIds()).isEqualTo(events);
    }

    @Test
    void aReceiverThatHangsHoldsUpNoOtherAndNoWrite() {
        CountDownLatch release = other.hold();
        Hook slow = hook(other.url());
        Hook quick = hook(receiver.url());
        long first = rename(repo, 1).get(0);
        other.awaitRequests(1);

        repo.pushCommits("main", 1);
        long last = rename(repo, 1).get(0);
        quick.awaitDelivered(last);

        assertThat(other.eventIds()).containsOnly(first);
        slow.get().body("last_event_id", nullValue(), "lag_seconds", greaterThan(0f));
        release.countDown();
        slow.awaitDelivered(last);
        assertThat(other.eventIds().stream().distinct()).isEqualTo(receiver.eventIds());
    }

    @Test
    void aPausedWebhookKeepsItsEventsAndADeletedOneSendsNoMore() {
        Hook hook = hook(receiver.url());
        Hook witness = hook(other.url());
        hook.awaitDelivered(rename(repo, 1).get(0));

        hook.patch(Map.of("paused", true)).body("state", equalTo("paused"));
        long kept = rename(repo, 1).get(0);
        witness.awaitDelivered(kept);
        assertThat(receiver.deliveries()).hasSize(1);
        problem(hook.retry(), 409, "invalid_state");

        hook.patch(Map.of("paused", false)).body("state", equalTo("active"));
        hook.awaitDelivered(kept);

        admin.delete(hook.path()).statusCode(204);
        witness.awaitDelivered(rename(repo, 2).get(1));
        assertThat(receiver.deliveries()).hasSize(2);
        problem(admin.get(hook.path()), 404, "not_found");
        problem(admin.delete(hook.path()), 404, "not_found");
        problem(hook.patch(Map.of("paused", true)), 404, "not_found");
        problem(hook.redeliver(kept), 404, "not_found");
        problem(hook.retry(), 404, "not_found");
    }

    @Test
    void aRedeliverySendsAnEventAndAllLaterOnesAgainEvenFromBeforeTheWebhook() {
        long earlier = rename(repo, 1).get(0);
        Hook hook = hook(receiver.url());
        List<Long> events = rename(repo, 2);
        hook.awaitDelivered(events.get(1));

        hook.redeliver(earlier).statusCode(200);

        List<Delivery> all = receiver.awaitRequests(5);
        assertThat(receiver.eventIds())
                .containsExactly(events.get(0), events.get(1), earlier, events.get(0), events.get(1));
        assertThat(all.get(3).messageId()).isEqualTo(all.get(0).messageId());
    }

    @Test
    void aDeliveryThatEndsAfterAnOperatorsChangeDoesNotMoveTheCursor() {
        long earlier = rename(repo, 1).get(0);
        CountDownLatch release = receiver.hold();
        Hook hook = hook(receiver.url());
        long inFlight = rename(repo, 1).get(0);
        receiver.awaitRequests(1);
        hook.patch(Map.of("paused", true)).statusCode(200);
        hook.redeliver(earlier).statusCode(200);
        double attempts = node.metric("holdfast_webhook_deliveries_total");

        release.countDown();
        await().until(() -> node.metric("holdfast_webhook_deliveries_total") > attempts);
        hook.patch(Map.of("paused", false)).body("last_event_id", nullValue());

        hook.awaitDelivered(inFlight);
        assertThat(receiver.eventIds()).containsExactly(inFlight, earlier, inFlight);
    }

    @Test
    void aSecretIsShownOnceAndTheOneBeforeItSignsForAWhile() throws Exception {
        Hook hook = hook(receiver.url());
        hook.get().body(not(containsString("secret")));
        admin.get("/webhooks").body(not(containsString("secret")));
        hook.patch(Map.of("paused", true)).body(not(containsString("secret")));

        String renewed = hook.patch(Map.of("renew_secret", true, "paused", false))
                .header("Cache-Control", "no-store")
                .extract()
                .path("secret");
        hook.awaitDelivered(rename(repo, 1).get(0));
        assertThat(renewed).startsWith("whsec_").isNotEqualTo(hook.secret());
        receiver.deliveries().get(0).verify(renewed);
        receiver.deliveries().get(0).verify(hook.secret());

        hook.patch(Map.of("paused", true));
        node.stores().sql("UPDATE webhooks SET former_secret_until = now() WHERE id = ?", hook.id());
        hook.patch(Map.of("paused", false));
        rename(repo, 1);
        Delivery later = receiver.awaitRequests(2).get(1);
        later.verify(renewed);
        assertThatThrownBy(() -> later.verify(hook.secret())).isInstanceOf(WebhookVerificationException.class);
        assertThat(node.log()).doesNotContain("whsec_");
    }

    @Test
    void theCredentialsAndTheQueryOfAUrlReachOnlyTheReceiver() {
        receiver.answer(401);
        Hook hook = hook(receiver.url().replace("//", "//ada:sesame@") + "?key=whisper");
        String shown = receiver.url().replace("//", "//***@") + "?key=whisper";
        hook.patch(Map.of("url", shown)).statusCode(200).body("url", equalTo(shown));
        invalid(hook.patch(Map.of("url", shown + "2")), "url");

        rename(repo, 1);
        hook.awaitState("failing");

        Delivery sent = receiver.deliveries().get(0);
        assertThat(sent.target()).isEqualTo("/hook?key=whisper");
        assertThat(sent.headers().getFirst("Authorization"))
                .isEqualTo("Basic " + Base64.getEncoder().encodeToString("ada:sesame".getBytes(UTF_8)));
        hook.get().body(not(containsString("sesame"))).body("last_error", not(containsString("whisper")));
        invalid(hook.patch(Map.of("url", "ftp://ada:sesame@127.0.0.1/")), "url").body(not(containsString("sesame")));
        await().until(() -> node.log().contains("Webhook " + hook.id() + " could not deliver"));
        assertThat(node.log()).doesNotContain("sesame", "whisper");
    }

    @Test
    void onlyAnUnlimitedAdminSeesOrChangesWebhooks() {
        Hook hook = hook(receiver.url());
        for (Map<String, ?> rights : List.<Map<String, ?>>of(
                Map.of("name", "writer", "scope", "write"),
                Map.of("name", "owner", "scope", "admin", "repository_ids", List.of(repo.id())))) {
            Api weak = admin.as(admin.post("/tokens", rights).extract().path("token"));
            problem(weak.post("/webhooks", body(other.url(), Map.of())), 403, "forbidden");
            problem(weak.get(hook.path()), 403, "forbidden");
            problem(weak.patch(hook.path(), Map.of("url", other.url())), 403, "forbidden");
        }
    }

    @Test
    void badInputIsRefusedByItsField() {
        Hook hook = hook(" " + receiver.url() + "\n");
        invalid(admin.post("/webhooks", Map.of()), "url");
        Map<String, List<Object>> wrong = Map.of(
                "url", List.of("", "example.com/hook", "mailto:ada@example.com", 7),
                "types", List.of(List.of(), List.of("pushed"), List.of(1), "refs_changed"),
                "repository_ids", List.of(List.of(), List.of("1"), List.of(1.5), List.of(1L << 50), repo.id()),
                "paused", List.of("yes"),
                "secret", List.of("whsec_mine"));
        wrong.forEach((field, values) -> values.forEach(value -> {
            invalid(admin.post("/webhooks", body(receiver.url(), Map.of(field, value))), field);
            invalid(hook.patch(Map.of(field, value)), field);
        }));
        invalid(admin.post(hook.path() + "/redeliver", Map.of()), "from_event_id");
        invalid(hook.redeliver(0), "from_event_id");
        invalid(hook.redeliver(Long.MAX_VALUE), "from_event_id");
        hook.get().body("url", equalTo(receiver.url()), "types", nullValue());
    }

    @Test
    void aFilterMayKeepADeletedRepositoryAndHearsOfItsDeletion() {
        Hook hook = hook(receiver.url());

        admin.delete(repo.path("")).statusCode(204);

        assertThat(receiver.awaitRequests(1).get(0).event().get("type").asText())
                .isEqualTo("repository_deleted");
        hook.patch(Map.of("repository_ids", List.of(repo.id(), Repo.create(node).id())))
                .statusCode(200);
    }

    @Test
    void theListComesInPages() {
        List<Long> made = List.of(
                hook(receiver.url()).id(),
                hook(other.url()).id(),
                hook(other.url()).id());

        admin.get("/webhooks?limit=2").body("size()", equalTo(2)).header("Link", notNullValue());
        assertThat(admin.list("/webhooks?limit=2"))
                .map(webhook -> ((Number) webhook.get("id")).longValue())
                .containsSubsequence(made);
    }

    private Hook hook(String url) {
        return hook(url, Map.of());
    }

    private Hook hook(String url, Map<String, ?> more) {
        Hook hook = Hook.create(node, body(url, more));
        hooks.add(hook);
        return hook;
    }

    /** Other tests' jobs may still make events on the shared node, so a webhook follows this test's repository. */
    private Map<String, Object> body(String url, Map<String, ?> more) {
        Map<String, Object> body = new HashMap<>(Map.of("url", url, "repository_ids", List.of(repo.id())));
        body.putAll(more);
        return body;
    }
}
