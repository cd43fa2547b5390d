package dev.holdfast.store.events;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The events in their order. An ID taken inside a write's transaction could commit after a higher one had been read,
 * and a reader would never see it. So events are numbered only once they are committed, by one transaction at a time:
 * whoever can see an ID can see every lower one.
 */
@Singleton
public class EventFeed {
    private static final int BATCH = 5000;

    private final RateLimitedLog quiet = new RateLimitedLog(EventFeed.class);
    private final Database database;
    private final EventsTable events;
    private final Duration history;

    /** However many readers a node has, one connection waits for the lock. */
    private final Batcher<Boolean, Boolean, EventsTable.Extent> catchUps;

    /**
     * A stretch of the feed.
     *
     * @param position where to go on. Beyond the last event if the rest are of other repositories
     * @param more whether it stopped short of the end
     */
    public record Stretch(List<Event> events, long position, boolean more) {}

    EventFeed(Database database, EventsTable events, Settings settings) {
        this.database = database;
        this.events = events;
        this.history = settings.upkeep().history();
        this.catchUps = new Batcher<>(
                (key, readers) ->
                        numberAll().map(extent -> Batcher.Answers.of(Collections.nCopies(readers.size(), extent))),
                reader -> 1);
    }

    /** What follows an ID, or with null the oldest that is kept. It includes every write acknowledged before. */
    public Uni<Stretch> read(@Nullable Long after, Long @Nullable [] repositoryIds, int limit) {
        return catchUp()
                .chain(extent -> events.between(
                                database, after == null ? 0 : after, extent.newest(), repositoryIds, limit + 1)
                        // Checked afterwards, as the feed may be trimmed meanwhile.
                        .call(() -> after == null ? done() : requireWithin(after))
                        .map(found -> stretch(found, limit, extent.newest())));
    }

    @Scheduled(every = "2s", concurrentExecution = SKIP)
    Uni<Void> pass() {
        return quiet.survive(
                "Numbering and trimming events",
                catchUp().call(() -> whileFull(() -> events.trim(database, history, BATCH))));
    }

    private Uni<EventsTable.Extent> catchUp() {
        return catchUps.submit(true, true);
    }

    private Uni<EventsTable.Extent> numberAll() {
        return events.extent(database)
                .chain(extent -> extent.unnumbered()
                        ? whileFull(() -> database.transaction(transaction -> events.number(transaction, BATCH)))
                                .chain(() -> events.extent(database))
                        : just(extent));
    }

    private static Uni<Void> whileFull(Supplier<Uni<? extends Integer>> batch) {
        return Multi.createBy()
                .repeating()
                .<Integer>uni(batch)
                .whilst(count -> count == BATCH)
                .onItem()
                .ignoreAsUni();
    }

    private static Stretch stretch(List<Event> found, int limit, long newest) {
        List<Event> page = found.subList(0, Math.min(limit, found.size()));
        boolean more = found.size() > limit || EventsTable.fillPage(found);
        return new Stretch(page, more ? page.get(page.size() - 1).id() : newest, more);
    }

    private Uni<?> requireWithin(long after) {
        return events.locate(database, after).invoke(place -> {
            if (place.trimmed()) {
                throw gap(
                        "Events that follow " + after + " are older than HOLDFAST_HISTORY, and have been dropped.",
                        place.newest());
            }
            if (!place.known()) {
                throw gap(
                        "The feed has no event " + after
                                + ": the database lost it in a restore or a failover, or that is another installation's ID.",
                        place.newest());
            }
        });
    }

    private static Problem gap(String cause, long newest) {
        return ErrorCode.INVALID_STATE
                .because(cause + " Read the repositories, refs and pins afresh, and then go on with after=" + newest
                        + ".")
                .with("field", "after")
                .with("resume_after", newest);
    }
}
