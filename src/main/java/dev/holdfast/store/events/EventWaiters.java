package dev.holdfast.store.events;

import static dev.holdfast.platform.async.Unis.delay;
import static dev.holdfast.platform.async.Unis.inBackground;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.platform.http.RequestAdmission;
import dev.holdfast.platform.logging.RequestId;
import dev.holdfast.store.events.EventFeed.Slice;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The readers on this node that wait for an event. While there are any, the node polls the feed. One round of the poll serves them all:
 *
 * <ol>
 *   <li>Ask for the feed's newest ID. If every reader is there already, that is the round's only query.
 *   <li>Read the newest events once, and give each reader near the feed's end those that it wants.
 *   <li>Let each other reader catch up with a query of its own. Only a few do so at a time, and no round waits for them.
 * </ol>
 *
 * Polling costs a write nothing, whereas a {@code NOTIFY} would make all commits take one lock. Thread-safe.
 */
@Singleton
public class EventWaiters {
    private static final Duration BETWEEN_ROUNDS = Duration.ofMillis(25);

    /** The feed is quiet once it has stood still for this long. */
    private static final Duration QUIET_AFTER = Duration.ofSeconds(10);

    private static final long RELAXED_POLL_MILLIS = 200;

    /** A reader is near the feed's end if it is at most this many IDs behind. */
    private static final int NEAR = 1000;

    /** Many large answers at once would hold up the event loops. So the readers beyond this total {@link Slice#weight} wait a round. */
    private static final int WEIGHT_PER_ROUND = 50_000;

    private static final int CATCHING_UP_AT_ONCE = 4;

    private final EventFeed feed;
    private final RequestAdmission admission;
    private final Vertx vertx;
    private final AtomicInteger waiting = new AtomicInteger();

    // A reader is in one of these two collections, or in the hands of one round or one query.
    private final List<WaitingReader> forNextRound = new ArrayList<>();
    private final Queue<WaitingReader> behind = new ArrayDeque<>();

    private boolean polling;
    private int catchingUp;

    // Only a round writes these two.
    private volatile long newestSeen;
    private volatile long movedAt = System.nanoTime();

    /** How often a reader looks at a quiet feed. */
    public enum Pace {
        /** In every round. */
        PROMPT,
        /** Five times a second. This is for readers that always wait, which would otherwise keep an idle node polling at full speed. */
        RELAXED
    }

    EventWaiters(EventFeed feed, RequestAdmission admission, Vertx vertx, MeterRegistry metrics) {
        this.feed = feed;
        this.admission = admission;
        this.vertx = vertx;
        metrics.gauge("holdfast.events.waiting", waiting);
    }

    /**
     * As {@link EventFeed#read}, but waits until an event matches. The slice is empty if none came within {@code wait}, or if the node is
     * stopping. Even then the feed has been read after the call began. Cancelling ends the wait.
     */
    public Uni<Slice> await(long after, EventFilter filter, int limit, Duration wait, Pace pace) {
        return Uni.createFrom().emitter(emitter -> {
            WaitingReader reader = new WaitingReader(after, filter, limit, wait, pace, emitter);
            waiting.incrementAndGet();
            emitter.onTermination(() -> {
                reader.leave();
                waiting.decrementAndGet();
            });
            joinNextRound(reader);
        });
    }

    private void joinNextRound(WaitingReader reader) {
        boolean first;
        synchronized (this) {
            forNextRound.add(reader);
            first = !polling;
            polling = true;
        }
        if (first) {
            startRound();
        }
    }

    /** A round works for no single request, so it gets a context of its own. */
    private void startRound() {
        RequestId.runAs(vertx, "event-poll", () -> {
            List<WaitingReader> readers = takeReaders();
            if (!readers.isEmpty()) {
                inBackground(
                        round(readers).eventually(() -> delay(BETWEEN_ROUNDS)).eventually(this::startRound));
            }
        });
    }

    private synchronized List<WaitingReader> takeReaders() {
        List<WaitingReader> readers =
                forNextRound.stream().filter(reader -> !reader.gone()).toList();
        forNextRound.clear();
        polling = !readers.isEmpty();
        return readers;
    }

    private Uni<?> round(List<WaitingReader> readers) {
        return feed.newest()
                .invoke(this::noteNewest)
                .chain(newest -> tailFor(readers, newest))
                .invoke(tail -> serve(readers, tail))
                .onFailure()
                .invoke(failure -> readers.forEach(reader -> reader.fail(failure)));
    }

    private void noteNewest(long newest) {
        if (newest != newestSeen) {
            newestSeen = newest;
            movedAt = System.nanoTime();
        }
    }

    private void serve(List<WaitingReader> readers, FeedTail tail) {
        int given = 0;
        for (WaitingReader reader : readers) {
            if (given >= WEIGHT_PER_ROUND) {
                joinNextRound(reader);
            } else {
                Optional<Slice> found = tail.read(reader.position, reader.filter, reader.limit);
                given += found.map(Slice::weight).orElse(0);
                found.ifPresentOrElse(slice -> answerOrWait(reader, slice), () -> catchUp(reader));
            }
        }
    }

    private Uni<FeedTail> tailFor(List<WaitingReader> readers, long newest) {
        OptionalLong start = readers.stream()
                .mapToLong(reader -> reader.position)
                .filter(position -> position < newest && position >= newest - NEAR)
                .min();
        return start.isPresent() ? feed.tail(start.getAsLong(), newest, NEAR) : just(FeedTail.empty(newest));
    }

    private void answerOrWait(WaitingReader reader, Slice slice) {
        if (!slice.events().isEmpty() || reader.overdue() || !admission.admitsClients()) {
            reader.answer(slice);
        } else {
            reader.position = slice.position();
            waitOn(reader);
        }
    }

    /** Relaxed readers return at the same tick of the clock, so that they share a round. */
    private void waitOn(WaitingReader reader) {
        if (reader.pace == Pace.RELAXED && System.nanoTime() - movedAt > QUIET_AFTER.toNanos()) {
            long untilTick = RELAXED_POLL_MILLIS - System.currentTimeMillis() % RELAXED_POLL_MILLIS;
            inBackground(delay(Duration.ofMillis(untilTick)).invoke(() -> joinNextRound(reader)));
        } else {
            joinNextRound(reader);
        }
    }

    private void catchUp(WaitingReader reader) {
        synchronized (this) {
            if (catchingUp == CATCHING_UP_AT_ONCE) {
                behind.add(reader);
                return;
            }
            catchingUp++;
        }
        readAlone(reader);
    }

    /** Reads for this reader, and then for the next that is behind. */
    private void readAlone(@Nullable WaitingReader reader) {
        if (reader != null) {
            feed.read(reader.position, reader.filter, reader.limit)
                    .eventually(() -> readAlone(nextBehind()))
                    .subscribe()
                    .with(slice -> answerOrWait(reader, slice), reader::fail);
        }
    }

    private synchronized @Nullable WaitingReader nextBehind() {
        WaitingReader next = behind.poll();
        while (next != null && next.gone()) {
            next = behind.poll();
        }
        if (next == null) {
            catchingUp--;
        }
        return next;
    }
}
