package dev.holdfast.platform.async;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.uncancellable;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the work for one key in the order of its arrival, one piece at a time. No thread waits. Work that has begun goes on even if its
 * caller cancels, and work that has not is skipped.
 */
public final class KeyedQueue<K> {
    /** For each key with work under way, the end of the work that arrived last. */
    private final Map<K, CompletableFuture<Void>> last = new ConcurrentHashMap<>();

    public <T> Uni<T> run(K key, Supplier<Uni<T>> work) {
        AtomicBoolean cancelled = new AtomicBoolean();
        Uni<T> queued = uncancellable(deferred(() -> {
            CompletableFuture<Void> mine = new CompletableFuture<>();
            CompletableFuture<Void> earlier = last.put(key, mine);
            Executor own = freshStack(Vertx.currentContext());
            Uni<Void> turn = earlier == null
                    ? done()
                    : Uni.createFrom().completionStage(earlier).emitOn(own);
            return turn.chain(() ->
                            cancelled.get() ? Uni.createFrom().<T>failure(new CancellationException()) : work.get())
                    .eventually(() -> {
                        last.remove(key, mine);
                        mine.complete(null);
                    });
        }));
        return queued.onCancellation().invoke(() -> cancelled.set(true));
    }

    /** Continues on the caller's context, but never within the call that ends the work before. A long queue would overflow the stack. */
    private static Executor freshStack(@Nullable Context caller) {
        return caller == null ? ForkJoinPool.commonPool() : step -> caller.runOnContext(unused -> step.run());
    }
}
