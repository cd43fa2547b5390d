package dev.holdfast.store.events;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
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
import java.util.function.Supplier;

/**
 * The events in their order. An ID taken inside a write's transaction could commit after a higher ID had been read, and a reader would
 * then never see it. So events are numbered only after they are committed, by one transaction at a time. Whoever can see an ID can
 * therefore see every lower ID.
 */
@Singleton
public class EventFeed {
    /** Stands for a cursor before the oldest event that is kept, whichever that is. */
    public static final long OLDEST = -1;

    private static final int BATCH = 5000;
    private static final int SEARCHED_FOR_TYPES = 50_000;

    private final RateLimitedLog quiet = new RateLimitedLog(EventFeed.class);
    private final Database database;
    private final EventsTable events;
    private final Duration history;

    /** Concurrent readers share one round of numbering, so that only one of a node's connections waits for the lock. */
    private final Batcher<Boolean, Boolean, EventsTable.Extent> numberingRounds;

    /**
     * A part of the feed.
     *
     * @param position the ID to go on after. It lies beyond the last event here if the filter leaves out the later events
     * @param more whether the slice ends before the feed does. It may be empty even so
     */
    public record Slice(List<Event> events, long position, boolean more) {
        /** A measure of the slice's size as JSON: its events, and their ref changes and SHAs. */
        public int weight() {
            return events.size() + events.stream().mapToInt(Event::items).sum();
        }

        /** A slice that ends at its last event, since it has no room for more. */
        static Slice cutShort(List<Event> events) {
            return new Slice(events, events.get(events.size() - 1).id(), true);
        }
    }

    EventFeed(Database database, EventsTable events, Settings settings) {
        this.database = database;
        this.events = events;
        this.history = settings.upkeep().history();
        this.numberingRounds = new Batcher<>(
                (key, readers) -> numberAll().map(extent -> Batcher.Answers.same(readers.size(), just(extent))),
                reader -> 1);
    }

    /** Reads the events after a cursor, which may be {@link #OLDEST}. The feed includes every write that was acknowledged before the call. */
    public Uni<Slice> read(long after, EventFilter filter, int limit) {
        return newest().chain(newest -> endOfSearch(after, newest, filter)
                        .chain(end -> events.between(database, after, end, filter, limit + 1)
                                .map(found -> slice(found, limit, end, newest))))
                // The cursor is checked after the read, because the feed may be trimmed meanwhile.
                .call(() -> when(after != OLDEST, () -> requireKnownCursor(after)));
    }

    /** The cursor at the feed's end. Every write that was acknowledged before the call has an event at or before it. */
    public Uni<Long> newest() {
        return numberCommitted().map(EventsTable.Extent::newest);
    }

    /** As {@link #read} without a filter, up to a value that {@link #newest} has given. A cursor that is not valid is no failure. */
    Uni<FeedTail> tail(long after, long newest, int limit) {
        return events.between(database, after, newest, EventFilter.ALL, limit + 1)
                .chain(found -> events.locate(database, after)
                        .map(cursor -> new FeedTail(after, cursor.valid(), slice(found, limit, newest, newest))));
    }

    /** No index finds events by their type. So a read that asks for some types looks through a bounded number of events. */
    private Uni<Long> endOfSearch(long after, long newest, EventFilter filter) {
        return filter.types() == null || newest - after <= SEARCHED_FOR_TYPES
                ? just(newest)
                : events.idAhead(database, after, SEARCHED_FOR_TYPES).map(id -> Math.min(newest, id.orElse(newest)));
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

    /** {@code found} is what a search up to the ID {@code end} gave, with one event more than the limit if there is one. */
    private static Slice slice(List<Event> found, int limit, long end, long newest) {
        return found.size() > limit || EventsTable.fillsPage(found)
                ? Slice.cutShort(found.subList(0, Math.min(limit, found.size())))
                : new Slice(found, end, end < newest);
    }

    private Uni<?> requireKnownCursor(long after) {
        return events.locate(database, after).invoke(cursor -> {
            if (cursor.trimmed()) {
                String cause =
                        "Events that follow " + after + " are older than HOLDFAST_HISTORY, and have been dropped.";
                throw gap(cause, cursor.newest());
            }
            if (!cursor.valid()) {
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
