package dev.holdfast.store.events;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The events in their order. An ID taken inside a write's transaction could commit after a higher ID had been read, and a reader would
 * then never see it. So events are numbered only after they are committed, by one transaction at a time. Whoever can see an ID can
 * therefore see every lower ID.
 */
@Singleton
public class EventFeed {
    private static final int BATCH = 5000;

    private final RateLimitedLog quiet = new RateLimitedLog(EventFeed.class);
    private final Database database;
    private final EventsTable events;
    private final Duration history;

    /** Concurrent readers share one round of numbering, so that only one of a node's connections waits for the lock. */
    private final Batcher<Boolean, Boolean, EventsTable.Extent> numberingRounds;

    /**
     * A part of the feed.
     *
     * @param position the ID to go on after. It lies beyond the last event here if the later events are of other repositories
     * @param more whether the slice ends before the feed does
     */
    public record Slice(List<Event> events, long position, boolean more) {}

    EventFeed(Database database, EventsTable events, Settings settings) {
        this.database = database;
        this.events = events;
        this.history = settings.upkeep().history();
        this.numberingRounds = new Batcher<>(
                (key, readers) -> numberAll().map(extent -> Batcher.Answers.same(readers.size(), just(extent))),
                reader -> 1);
    }

    /** Reads the events after an ID, or with null from the oldest. The feed includes every write that was acknowledged before the call. */
    public Uni<Slice> read(@Nullable Long after, Long @Nullable [] repositoryIds, int limit) {
        return numberCommitted()
                .chain(extent -> events.between(
                                database, after == null ? 0 : after, extent.newest(), repositoryIds, limit + 1)
                        // The cursor is checked after the read, because the feed may be trimmed meanwhile.
                        .call(() -> whenPresent(Optional.ofNullable(after), this::requireKnownCursor))
                        .map(found -> slice(found, limit, extent.newest())));
    }

    @Scheduled(every = "2s", concurrentExecution = SKIP)
    Uni<Void> pass() {
        Uni<?> pass = numberCommitted().call(() -> repeatWhileFull(() -> events.trim(database, history, BATCH)));
        return quiet.survive("Numbering and trimming events", pass);
    }

    private Uni<EventsTable.Extent> numberCommitted() {
        return numberingRounds.submit(true, true);
    }

    private Uni<EventsTable.Extent> numberAll() {
        return events.extent(database)
                .chain(extent -> extent.unnumbered()
                        ? repeatWhileFull(() -> database.transaction(transaction -> events.number(transaction, BATCH)))
                                .chain(() -> events.extent(database))
                        : just(extent));
    }

    private static Uni<Void> repeatWhileFull(Supplier<Uni<? extends Integer>> batch) {
        return Loops.<Integer>repeatWhile(batch, count -> count == BATCH);
    }

    private static Slice slice(List<Event> found, int limit, long newest) {
        List<Event> page = found.subList(0, Math.min(limit, found.size()));
        boolean more = found.size() > limit || EventsTable.fillsPage(found);
        return new Slice(page, more ? page.get(page.size() - 1).id() : newest, more);
    }

    private Uni<?> requireKnownCursor(long after) {
        return events.locate(database, after).invoke(cursor -> {
            if (cursor.trimmed()) {
                String cause =
                        "Events that follow " + after + " are older than HOLDFAST_HISTORY, and have been dropped.";
                throw gap(cause, cursor.newest());
            }
            if (!cursor.known()) {
                throw gap(
                        "The feed has no event " + after
                                + ": the database lost it in a restore or a failover, or that is another installation's ID.",
                        cursor.newest());
            }
        });
    }

    private static Problem gap(String cause, long newest) {
        String detail =
                cause + " Read the repositories, refs and pins afresh, and then go on with after=" + newest + ".";
        return ErrorCode.INVALID_STATE.because(detail).with("field", "after").with("resume_after", newest);
    }
}
