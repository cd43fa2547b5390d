package dev.holdfast.platform.async;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.logging.RequestId;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A queue that gathers items into batches. For each key one batch runs at a time, and the next batch takes the items that arrived
 * meanwhile, up to a total weight. An item is dropped if its subscriber cancels before its batch starts. Thread-safe.
 */
public final class Batcher<K, I, O> {
    private static final int MAX_WAITING = 4096;
    /** A batch takes no more items once their weights add up to this. */
    public static final long MAX_BATCH_WEIGHT = 20_000;

    /** Runs one batch. The next batch starts as soon as the returned {@code Uni} completes. */
    @FunctionalInterface
    public interface Work<K, I, O> {
        Uni<Answers<O>> run(K key, List<I> items);
    }

    /** One answer for each item of a batch, in the order of the items. An answer may complete after the next batch has begun. */
    public record Answers<O>(List<Uni<O>> inOrder) {
        /** Answers that are all known already. */
        public static <O> Answers<O> of(List<O> results) {
            return new Answers<>(results.stream().map(Unis::just).toList());
        }

        /** One answer, shared by all {@code count} items. */
        public static <O> Answers<O> same(int count, Uni<O> answer) {
            return new Answers<>(Collections.nCopies(count, answer));
        }
    }

    private final Work<K, I, O> work;
    private final ToLongFunction<I> weight;
    /** A key is present while one of its batches runs, or is about to. */
    private final Map<K, Deque<Waiter<I, O>>> queues = new HashMap<>();

    public Batcher(Work<K, I, O> work, ToLongFunction<I> weight) {
        this.work = work;
        this.weight = weight;
    }

    public Uni<O> submit(K key, I item) {
        return Uni.createFrom().deferred(() -> {
            Promise<O> answer = Promise.promise();
            Waiter<I, O> waiter = new Waiter<>(item, answer, Vertx.currentContext());
            if (enqueue(key, List.of(waiter))) {
                startSoon(key);
            }
            return Unis.fromFuture(answer::future).onCancellation().invoke(() -> withdraw(key, waiter));
        });
    }

    /** Queues the items together and in order, and gives an answer for each. They cannot be cancelled. */
    public Uni<Answers<O>> submitAll(K key, List<I> items) {
        return Uni.createFrom().item(() -> {
            List<Waiter<I, O>> waiters = new ArrayList<>();
            List<Uni<O>> answers = new ArrayList<>();
            for (I item : items) {
                Promise<O> answer = Promise.promise();
                waiters.add(new Waiter<>(item, answer, Vertx.currentContext()));
                answers.add(Unis.fromFuture(answer::future));
            }
            if (enqueue(key, waiters)) {
                startSoon(key);
            }
            return new Answers<>(answers);
        });
    }

    /** Whether items are waiting for the key's next batch. */
    public synchronized boolean hasMore(K key) {
        Deque<Waiter<I, O>> queue = queues.get(key);
        return queue != null && !queue.isEmpty();
    }

    /** Returns true if no batch was running for the key, in which case the caller must start one. */
    private synchronized boolean enqueue(K key, List<Waiter<I, O>> waiters) {
        boolean idle = !queues.containsKey(key);
        Deque<Waiter<I, O>> queue = queues.computeIfAbsent(key, unused -> new ArrayDeque<>());
        if (queue.size() >= MAX_WAITING) {
            throw Cause.RESOURCE_EXHAUSTED.because("Too many writes wait for this repository. Try again shortly.");
        }
        queue.addAll(waiters);
        return idle;
    }

    /** A cancelled item leaves the queue at once, because the memory claim that covered it has ended. */
    private synchronized void withdraw(K key, Waiter<I, O> waiter) {
        Deque<Waiter<I, O>> queue = queues.get(key);
        if (queue != null) {
            queue.removeIf(waiting -> waiting.promise() == waiter.promise());
        }
    }

    private synchronized List<Waiter<I, O>> take(K key) {
        Deque<Waiter<I, O>> queue = requireNonNull(queues.get(key));
        List<Waiter<I, O>> batch = new ArrayList<>();
        for (long total = 0; total < MAX_BATCH_WEIGHT && !queue.isEmpty(); ) {
            Waiter<I, O> waiter = queue.remove();
            batch.add(waiter);
            total += weight.applyAsLong(waiter.item());
        }
        if (batch.isEmpty()) {
            queues.remove(key);
        }
        return batch;
    }

    /**
     * Starts the batch as a later task of the event loop. The loop first reads all its connections that are ready, so the requests that
     * arrived together share the batch.
     */
    private void startSoon(K key) {
        Context loop = Vertx.currentContext();
        if (loop == null) {
            runNext(key);
        } else {
            loop.runOnContext(unused -> runNext(key));
        }
    }

    private void runNext(K key) {
        List<Waiter<I, O>> batch = take(key);
        if (!batch.isEmpty()) {
            RequestId.runFor(
                    batch.stream().map(Waiter::context).filter(Objects::nonNull).toList(), () -> run(key, batch));
        }
    }

    private void run(K key, List<Waiter<I, O>> batch) {
        List<I> items = batch.stream().map(Waiter::item).toList();
        Uni<Answers<O>> outcome = Unis.<Answers<O>>deferred(() -> work.run(key, items))
                .onFailure()
                .recoverWithItem(
                        failure -> Answers.same(items.size(), Uni.createFrom().failure(failure)));
        outcome.subscribe().with(answers -> {
            // The next batch starts first, so that it runs while this one is answered.
            runNext(key);
            for (int i = 0; i < batch.size(); i++) {
                batch.get(i).answer(answers.inOrder().get(i));
            }
        });
    }

    private record Waiter<I, O>(
            I item, Promise<O> promise, @Nullable Context context) {
        /** Each request continues in its own Vert.x context, and not in the batch's. */
        void answer(Uni<O> result) {
            result.subscribe()
                    .with(
                            value -> RequestId.runOn(context, () -> promise.complete(value)),
                            failure -> RequestId.runOn(context, () -> promise.fail(failure)));
        }
    }
}
