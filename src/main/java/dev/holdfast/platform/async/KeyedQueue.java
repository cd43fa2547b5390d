package dev.holdfast.platform.async;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.uncancellable;

import dev.holdfast.platform.logging.RequestId;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Runs the work for one key in the order of its arrival, one piece at a time. No thread waits. Work goes on even if its caller cancels. */
public final class KeyedQueue<K> {
    /** For each key with work under way, the end of the work that arrived last. */
    private final Map<K, CompletableFuture<Void>> last = new ConcurrentHashMap<>();

    public <T> Uni<T> run(K key, Supplier<Uni<T>> work) {
        return uncancellable(deferred(() -> {
            CompletableFuture<Void> mine = new CompletableFuture<>();
            CompletableFuture<Void> earlier = last.put(key, mine);
            Context own = Vertx.currentContext();
            Uni<Void> turn = earlier == null
                    ? done()
                    : Uni.createFrom().completionStage(earlier).emitOn(step -> RequestId.runOn(own, step));
            return turn.chain(work::get).eventually(() -> {
                last.remove(key, mine);
                mine.complete(null);
            });
        }));
    }
}
