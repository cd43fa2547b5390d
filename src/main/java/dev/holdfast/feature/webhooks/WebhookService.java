package dev.holdfast.feature.webhooks;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.feature.webhooks.WebhooksTable.Subscription;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.outbound.Endpoint;
import dev.holdfast.store.events.EventFeed;
import dev.holdfast.store.events.EventFilter;
import dev.holdfast.store.events.StoredCursors;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** What operators do with webhooks. After each change this node looks for free webhooks, so that the change takes effect at once. */
@Singleton
class WebhookService {
    private final Database database;
    private final WebhooksTable webhooks;
    private final EventFeed feed;
    private final WebhookRunner runner;

    WebhookService(Database database, WebhooksTable webhooks, EventFeed feed, WebhookRunner runner) {
        this.database = database;
        this.webhooks = webhooks;
        this.feed = feed;
        this.runner = runner;
    }

    Uni<Webhook> create(Subscription wanted) {
        Secret secret = Endpoint.newKey();
        return feed.newest()
                .chain(newest -> change(
                        transaction -> webhooks.requireRepositories(transaction, wanted.filter(), EventFilter.ALL)
                                .chain(() -> webhooks.insert(transaction, wanted, secret, newest))
                                .chain(id -> webhooks.get(transaction, id, secret))));
    }

    Uni<Webhook> get(long id) {
        return webhooks.get(database, id, null);
    }

    Uni<List<Webhook>> list(long afterId, int limit) {
        return webhooks.list(database, afterId, limit);
    }

    Uni<Webhook> update(long id, UnaryOperator<Subscription> edit, boolean renewSecret) {
        Secret secret = Endpoint.newKey();
        return change(transaction -> webhooks.lock(transaction, id)
                .call(before -> replace(transaction, id, before, edit.apply(before)))
                .call(() -> when(renewSecret, () -> webhooks.renewSecret(transaction, id, secret)))
                .chain(() -> webhooks.get(transaction, id, renewSecret ? secret : null)));
    }

    Uni<Webhook> redeliver(long id, long fromEventId) {
        return change(transaction -> webhooks.lock(transaction, id)
                .chain(() -> StoredCursors.startingAt(transaction, "from_event_id", fromEventId))
                .call(cursor -> webhooks.moveCursor(transaction, id, cursor))
                .call(() -> webhooks.forgetFailures(transaction, id))
                .chain(() -> webhooks.get(transaction, id, null)));
    }

    Uni<Webhook> retry(long id) {
        return change(transaction -> webhooks.endBackOff(transaction, id)
                .chain(() -> webhooks.get(transaction, id, null))
                .call(webhook -> failIf(!webhook.state().delivers(), () -> cannotRetry(webhook))));
    }

    Uni<Void> delete(long id) {
        return webhooks.delete(database, id).invoke(runner::poll);
    }

    private Uni<Webhook> change(Function<Sql, Uni<Webhook>> work) {
        return database.transaction(work).invoke(runner::poll);
    }

    /** Sending the same settings again disturbs no delivery. Failures say nothing about another receiver, or about other events. */
    private Uni<Void> replace(Sql transaction, long id, Subscription before, Subscription wanted) {
        if (wanted.equals(before)) {
            return done();
        }
        boolean sameDeliveries =
                wanted.url().equals(before.url()) && wanted.filter().equals(before.filter());
        return webhooks.requireRepositories(transaction, wanted.filter(), before.filter())
                .call(() -> webhooks.update(transaction, id, wanted))
                .call(() -> when(!sameDeliveries, () -> webhooks.forgetFailures(transaction, id)));
    }

    private static Problem cannotRetry(Webhook webhook) {
        String remedy = webhook.state() == WebhookState.PAUSED
                ? "Resume it by setting paused to false."
                : "Redeliver from the event " + webhook.oldestEventId() + ".";
        return ErrorCode.INVALID_STATE.because(
                "Webhook " + webhook.id() + " is " + webhook.state().label() + ". " + remedy);
    }
}
