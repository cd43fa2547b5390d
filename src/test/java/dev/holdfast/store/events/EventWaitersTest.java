package dev.holdfast.store.events;

import static dev.holdfast.platform.async.Unis.just;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.store.events.EventFeed.Slice;
import dev.holdfast.store.events.EventWaiters.Pace;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The rounds of waiting readers, on a feed that begins a round only when the test says so. WaitingIT has the real feed. */
class EventWaitersTest {
    private final Vertx vertx = Vertx.vertx();
    private final SteppedFeed feed = new SteppedFeed();
    private final EventWaiters waiters = new EventWaiters(feed, null, vertx, new SimpleMeterRegistry());

    @AfterEach
    void stop() {
        vertx.close();
    }

    @Test
    void readersBeyondTheWeightOfOneRoundWaitForTheNext() throws InterruptedException {
        // The first reader has a round to itself, during which the others gather.
        CompletableFuture<Slice> first = await();
        CompletableFuture<Long> round = feed.rounds.take();
        List<CompletableFuture<Slice>> readers =
                Stream.generate(this::await).limit(7).toList();

        for (int answered : List.of(0, 3, 6)) {
            round.complete(1L);
            round = feed.rounds.take();
            assertThat(readers).filteredOn(CompletableFuture::isDone).hasSize(answered);
        }
        round.complete(1L);

        assertThat(first).isDone();
        assertThat(readers)
                .map(CompletableFuture::join)
                .allMatch(slice -> slice.events().size() == 1);
    }

    private CompletableFuture<Slice> await() {
        return waiters.await(0, EventFilter.ALL, 100, Duration.ofMinutes(1), Pace.PROMPT)
                .subscribeAsCompletionStage();
    }

    /** Has one event, which is so large that three answers fill a round. */
    private static final class SteppedFeed extends EventFeed {
        final BlockingQueue<CompletableFuture<Long>> rounds = new LinkedBlockingQueue<>();

        SteppedFeed() {
            super(
                    null,
                    null,
                    new Settings(
                            null,
                            null,
                            null,
                            null,
                            null,
                            new Settings.Upkeep(null, null, null, null),
                            null,
                            null,
                            null,
                            null,
                            null));
        }

        @Override
        public Uni<Long> newest() {
            CompletableFuture<Long> round = new CompletableFuture<>();
            rounds.add(round);
            return Uni.createFrom().completionStage(round);
        }

        @Override
        Uni<FeedTail> tail(long after, long newest, int limit) {
            List<String> shas = Collections.nCopies(20_000, "a");
            Event event = new Event(
                    1,
                    EventType.PINS_KEPT,
                    new RepositoryId(1),
                    Instant.EPOCH,
                    "admin",
                    null,
                    null,
                    null,
                    null,
                    null,
                    1L,
                    null,
                    shas,
                    null,
                    null,
                    null);
            return just(new FeedTail(after, true, new Slice(List.of(event), newest, false)));
        }
    }
}
