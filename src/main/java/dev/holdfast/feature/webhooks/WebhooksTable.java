package dev.holdfast.feature.webhooks;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.events.EventFilter;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.StoredCursors;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The {@code webhooks} table, as operators read and change it. A change of what is sent, or of where it goes, ends the
 * {@linkplain WebhookClaims claim}. The node that was delivering then neither begins another delivery nor moves the cursor.
 */
@Singleton
class WebhooksTable {
    static final int MAX_WEBHOOKS = 1000;

    private static final Duration FORMER_SECRET_SIGNS_FOR = Duration.ofDays(1);

    /** A page ends early once its webhooks name this many repositories in total. */
    private static final int IDS_PER_PAGE = 20_000;

    /** The time that an operator has to use {@code oldest_event_id}, before that event is dropped too. */
    private static final Duration TIME_TO_ACT = Duration.ofMinutes(10);

    private static final String VALID = StoredCursors.isValid("after_id");
    private static final String LAG = "greatest(extract(epoch FROM clock_timestamp() - %s), 0)::numeric(20, 3)::float8"
            .formatted(StoredCursors.oldestWaitingAt("after_id", "types", "repository_ids"));

    private static final String SHOWN = """
            SELECT id, url, types, repository_ids, paused, after_id, last_event_id, last_delivered_at, failures, last_error,
                   next_attempt_at, created_at, %s AS lag_seconds, %s AS trimmed, CASE WHEN NOT %s THEN %s END AS oldest_event_id
            FROM webhooks
            """.formatted(
            LAG, StoredCursors.isTrimmed("after_id"), VALID, StoredCursors.firstYoungerThan("after_id", "$1::float8"));

    /** An event that is younger than this stays long enough for an operator to go on with it. */
    private final double safeAgeSeconds;

    /** What an operator sets. */
    record Subscription(Secret url, EventFilter filter, boolean paused) {}

    /** What the gauges need of one webhook. The lag of one that does not deliver is 0. */
    record Standing(WebhookState state, double lagSeconds) {}

    WebhooksTable(Settings settings) {
        Duration history = settings.upkeep().history();
        this.safeAgeSeconds = Sql.seconds(history.minus(Collections.min(List.of(TIME_TO_ACT, history.dividedBy(10)))));
    }

    /** Gives the new ID. The lock makes concurrent inserts count each other. */
    Uni<Long> insert(Sql transaction, Subscription wanted, Secret secret, long cursor) {
        return transaction
                .execute("SELECT pg_advisory_xact_lock('webhooks'::regclass::oid::bigint)")
                .chain(() -> transaction.first(
                        """
                        INSERT INTO webhooks (url, types, repository_ids, paused, secret, after_id)
                        SELECT $1::text, $2::text[], $3::bigint[], $4::boolean, $5::text, $6::bigint
                        WHERE (SELECT count(*) FROM webhooks) < $7::int
                        RETURNING id""",
                        row -> row.getLong(0),
                        wanted.url().reveal(),
                        wanted.filter().typeLabels(),
                        wanted.filter().repositoryIds(),
                        wanted.paused(),
                        secret.reveal(),
                        cursor,
                        MAX_WEBHOOKS))
                .map(id -> id.orElseThrow(() -> ErrorCode.INVALID_STATE.because(
                        "There are " + MAX_WEBHOOKS + " webhooks already, which is the limit. Delete one first.")));
    }

    /** @param newSecret shown in the answer, if this request has made one */
    Uni<Webhook> get(Sql sql, long id, @Nullable Secret newSecret) {
        return sql.first(SHOWN + "WHERE id = $2", row -> read(row, newSecret), safeAgeSeconds, id)
                .map(found -> found.orElseThrow(() -> notFound(id)));
    }

    Uni<List<Webhook>> list(Sql sql, long afterId, int limit) {
        return sql.list(SHOWN + """
                WHERE id IN (SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id) - size AS earlier
                                             FROM webhooks, coalesce(cardinality(repository_ids), 0) AS size
                                             WHERE id > $2 ORDER BY id LIMIT $3) page
                             WHERE earlier < $4)
                ORDER BY id""", row -> read(row, null), safeAgeSeconds, afterId, limit, IDS_PER_PAGE);
    }

    /** Whether {@link #list} may have ended early. */
    static boolean fillAPage(List<Webhook> webhooks) {
        Stream<@Nullable List<RepositoryId>> lists = webhooks.stream().map(Webhook::repositoryIds);
        return lists.mapToInt(ids -> ids == null ? 0 : ids.size()).sum() >= IDS_PER_PAGE;
    }

    Uni<List<Standing>> standings(Sql sql) {
        String query =
                "SELECT NOT %1$s, paused, failures, CASE WHEN paused OR NOT %1$s THEN 0 ELSE %2$s END FROM webhooks";
        return sql.list(
                query.formatted(VALID, LAG),
                row -> new Standing(
                        WebhookState.of(row.getBoolean(0), row.getBoolean(1), row.getInteger(2)), row.getDouble(3)));
    }

    Uni<Subscription> lock(Sql transaction, long id) {
        return transaction
                .first(
                        "SELECT url, types, repository_ids, paused FROM webhooks WHERE id = $1 FOR UPDATE",
                        row -> new Subscription(
                                new Secret(row.getString("url")), WebhookFields.filter(row), row.getBoolean("paused")),
                        id)
                .map(found -> found.orElseThrow(() -> notFound(id)));
    }

    /** A failing webhook is tried again at once. */
    Uni<Void> update(Sql transaction, long id, Subscription wanted) {
        return transaction.execute(
                """
                UPDATE webhooks SET url = $2, types = $3, repository_ids = $4, paused = $5, claim = NULL, claimed_by = NULL,
                                    next_attempt_at = CASE WHEN failures > 0 THEN now() END
                WHERE id = $1""",
                id,
                wanted.url().reveal(),
                wanted.filter().typeLabels(),
                wanted.filter().repositoryIds(),
                wanted.paused());
    }

    Uni<Void> renewSecret(Sql transaction, long id, Secret secret) {
        return transaction.execute("""
                UPDATE webhooks SET secret = $2, former_secret = secret, former_secret_until = now() + $3::float8 * interval '1 second',
                                    claim = NULL, claimed_by = NULL
                WHERE id = $1""", id, secret.reveal(), Sql.seconds(FORMER_SECRET_SIGNS_FOR));
    }

    Uni<Void> moveCursor(Sql transaction, long id, long cursor) {
        return transaction.execute(
                "UPDATE webhooks SET after_id = $2, claim = NULL, claimed_by = NULL WHERE id = $1", id, cursor);
    }

    Uni<Void> forgetFailures(Sql transaction, long id) {
        return transaction.execute(
                "UPDATE webhooks SET failures = 0, last_error = NULL, next_attempt_at = NULL WHERE id = $1", id);
    }

    Uni<Void> endBackOff(Sql transaction, long id) {
        return transaction.execute(
                "UPDATE webhooks SET next_attempt_at = now() WHERE id = $1 AND next_attempt_at > now()", id);
    }

    Uni<Void> delete(Sql sql, long id) {
        return sql.update("DELETE FROM webhooks WHERE id = $1", id)
                .chain(deleted -> failIf(deleted == 0, () -> notFound(id)));
    }

    /**
     * Refuses an ID that no repository has, which is a mistake that would otherwise show only as silence. The IDs that the webhook had
     * before may stay, although their repositories have been deleted.
     */
    Uni<Void> requireRepositories(Sql sql, EventFilter wanted, EventFilter before) {
        return sql.first("""
                        SELECT wanted FROM unnest($1::bigint[]) wanted
                        WHERE (wanted = ANY($2::bigint[])) IS NOT TRUE AND NOT EXISTS (SELECT FROM repositories WHERE id = wanted)
                        LIMIT 1""", row -> row.getLong(0), wanted.repositoryIds(), before.repositoryIds())
                .chain(missing -> whenPresent(
                        missing,
                        id -> Input.invalid("repository_ids", "has " + id + ", which is no repository's ID")
                                .uni()));
    }

    private static Problem notFound(long id) {
        return ErrorCode.NOT_FOUND.because("There is no webhook " + id + ". GET /webhooks lists them.");
    }

    private static Webhook read(Row row, @Nullable Secret newSecret) {
        Set<EventType> types = WebhookFields.filter(row).types();
        Long[] ids = row.getArrayOfLongs("repository_ids");
        Long oldestEventId = row.getLong("oldest_event_id");
        WebhookState state =
                WebhookState.of(oldestEventId != null, row.getBoolean("paused"), row.getInteger("failures"));
        return new Webhook(
                row.getLong("id"),
                WebhookFields.withoutCredentials(row.getString("url")),
                newSecret == null ? null : newSecret.reveal(),
                types == null ? null : types.stream().sorted().toList(),
                ids == null ? null : Stream.of(ids).map(RepositoryId::new).toList(),
                row.getBoolean("paused"),
                state,
                row.getLong("last_event_id"),
                Sql.instant(row, "last_delivered_at"),
                row.getDouble("lag_seconds"),
                row.getInteger("failures"),
                state == WebhookState.BEHIND ? describeGap(row) : row.getString("last_error"),
                state == WebhookState.FAILING ? Sql.instant(row, "next_attempt_at") : null,
                oldestEventId,
                row.getOffsetDateTime("created_at").toInstant());
    }

    private static String describeGap(Row row) {
        long cursor = row.getLong("after_id");
        String cause = row.getBoolean("trimmed")
                ? "Events that follow " + cursor + " grew older than HOLDFAST_HISTORY, and were dropped unsent."
                : "The database lost the event " + cursor + " in a restore or a failover.";
        return cause + " Have the receiver read what it needs afresh, and then redeliver from the event "
                + row.getLong("oldest_event_id") + ".";
    }
}
