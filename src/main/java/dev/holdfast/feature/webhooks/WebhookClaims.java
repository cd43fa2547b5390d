package dev.holdfast.feature.webhooks;

import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.outbound.Endpoint;
import dev.holdfast.store.events.EventFilter;
import dev.holdfast.store.events.StoredCursors;
import dev.holdfast.store.nodes.Node;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The {@code webhooks} table, as the nodes that deliver use it. A claim is one process's right to deliver for one webhook. It lasts as
 * long as that node's heartbeats, so an idle webhook costs no write.
 *
 * <p>Each claim has a random token, and every statement that records a delivery names it. So a node that was paused, and has lost its
 * claim to another node or to an operator's change, changes nothing.
 */
@Singleton
class WebhookClaims {
    private static final String TAKE = """
            WITH alive AS (SELECT process_id FROM nodes WHERE heartbeat_at > now() - $2::float8 * interval '1 second'),
                 free AS (SELECT id FROM webhooks
                          WHERE NOT paused AND coalesce(next_attempt_at <= now(), true)
                            AND NOT EXISTS (SELECT FROM alive WHERE process_id = claimed_by)
                            AND EXISTS (SELECT FROM alive WHERE process_id = $1) AND %s
                          FOR UPDATE OF webhooks SKIP LOCKED),
                 taken AS (UPDATE webhooks SET claim = gen_random_uuid(), claimed_by = $1
                           WHERE id = ANY(ARRAY(SELECT id FROM free)) RETURNING id, claim)
            SELECT id, claim FROM taken UNION ALL SELECT id, claim FROM webhooks WHERE claimed_by = $1""".formatted(StoredCursors.isValid("after_id"));

    /** The cursor goes on to just before the event that failed, past what the filter left out. */
    private static final String FAIL = """
            UPDATE webhooks SET after_id = greatest(after_id, %s), failures = $4, last_error = $5,
                                next_attempt_at = now() + $6::float8 * interval '1 second', claim = NULL, claimed_by = NULL
            WHERE id = $1 AND claim = $2""".formatted(StoredCursors.before("$3::bigint"));

    private final Database database;
    private final UUID process;

    /** All of a node's webhooks share one statement at a time, so they take at most one connection from the writes. */
    private final Batcher<Boolean, Step, Boolean> steps = new Batcher<>((key, batch) -> store(batch), step -> 1);

    record Claim(long webhookId, UUID token) {}

    /** A webhook as it stood when its claim's holder began to deliver. */
    record Claimed(
            Secret url,
            Secret secret,
            @Nullable Secret formerSecret,
            @Nullable Instant formerSecretUntil,
            EventFilter filter,
            long cursor,
            long lastDelivered,
            int failures) {
        Endpoint endpoint(Instant now) {
            boolean changingOver = formerSecretUntil != null && now.isBefore(formerSecretUntil);
            return new Endpoint(url, secret, changingOver ? formerSecret : null);
        }
    }

    /** A move of a cursor. {@code delivered} tells whether the event there was sent, and not only passed. */
    private record Step(Claim claim, long cursor, boolean delivered) {}

    WebhookClaims(Database database, Membership membership) {
        this.database = database;
        this.process = membership.processId();
    }

    /** Claims each webhook that is due and has no living holder, and gives all of this process's claims, old and new. */
    Uni<List<Claim>> take() {
        return database.list(
                TAKE, row -> new Claim(row.getLong(0), row.getUUID(1)), process, Sql.seconds(Node.UNHEALTHY_AFTER));
    }

    /** Empty if the claim has ended. */
    Uni<Optional<Claimed>> load(Claim claim) {
        return database.lookups().first("""
                SELECT url, secret, former_secret, former_secret_until, types, repository_ids, after_id, failures,
                       coalesce(last_event_id, 0) AS last_event_id
                FROM webhooks WHERE id = $1 AND claim = $2""", WebhookClaims::claimed, claim.webhookId(), claim.token());
    }

    Uni<Boolean> holds(Claim claim) {
        return database.lookups()
                .one(
                        "SELECT EXISTS (SELECT FROM webhooks WHERE id = $1 AND claim = $2)",
                        row -> row.getBoolean(0),
                        claim.webhookId(),
                        claim.token());
    }

    /** Records a delivery. Tells whether the claim still holds. */
    Uni<Boolean> delivered(Claim claim, long eventId) {
        return steps.submit(true, new Step(claim, eventId, true));
    }

    /** Moves the cursor past events that the filter left out. Tells whether the claim still holds. */
    Uni<Boolean> passed(Claim claim, long cursor) {
        return steps.submit(true, new Step(claim, cursor, false));
    }

    /** Records a failed attempt and ends the claim, so that any node may make the next one. */
    Uni<Void> failed(Claim claim, long eventId, int failures, String error, Duration backOff) {
        return database.execute(FAIL, claim.webhookId(), claim.token(), eventId, failures, error, Sql.seconds(backOff));
    }

    Uni<Void> giveBack(Claim claim) {
        return database.execute(
                "UPDATE webhooks SET claim = NULL, claimed_by = NULL WHERE id = $1 AND claim = $2",
                claim.webhookId(),
                claim.token());
    }

    /** A statement that timed out may still run later, so a step never moves a cursor back. */
    private Uni<Batcher.Answers<Boolean>> store(List<Step> batch) {
        return database.list(
                        """
                        UPDATE webhooks SET after_id = step.after_id, failures = 0, last_error = NULL, next_attempt_at = NULL,
                                            last_event_id = CASE WHEN delivered THEN step.after_id ELSE last_event_id END,
                                            last_delivered_at = CASE WHEN delivered THEN now() ELSE last_delivered_at END
                        FROM unnest($1::bigint[], $2::uuid[], $3::bigint[], $4::boolean[]) AS step (id, claim, after_id, delivered)
                        WHERE webhooks.id = step.id AND webhooks.claim = step.claim AND webhooks.after_id <= step.after_id
                        RETURNING step.claim""",
                        row -> row.getUUID(0),
                        batch.stream().map(step -> step.claim().webhookId()).toArray(Long[]::new),
                        batch.stream().map(step -> step.claim().token()).toArray(UUID[]::new),
                        batch.stream().map(Step::cursor).toArray(Long[]::new),
                        batch.stream().map(Step::delivered).toArray(Boolean[]::new))
                .map(Set::copyOf)
                .map(held -> Batcher.Answers.of(batch.stream()
                        .map(step -> held.contains(step.claim().token()))
                        .toList()));
    }

    private static Claimed claimed(Row row) {
        String former = row.getString("former_secret");
        return new Claimed(
                new Secret(row.getString("url")),
                new Secret(row.getString("secret")),
                former == null ? null : new Secret(former),
                Sql.instant(row, "former_secret_until"),
                WebhookFields.filter(row),
                row.getLong("after_id"),
                row.getLong("last_event_id"),
                row.getInteger("failures"));
    }
}
