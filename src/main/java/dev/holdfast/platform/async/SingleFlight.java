package dev.holdfast.platform.async;

import static dev.holdfast.platform.async.Unis.deferred;

import dev.holdfast.platform.logging.RequestId;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * A way for concurrent callers to share work. While work for a key runs, later callers wait for its result instead of starting their own.
 * The work goes on even if its callers cancel.
 */
public final class SingleFlight<K, T> {
    private final Map<K, CompletableFuture<T>> running = new ConcurrentHashMap<>();

    public Uni<T> join(K key, Supplier<Uni<T>> work) {
        return Uni.createFrom().completionStage(() -> {
            CompletableFuture<T> mine = new CompletableFuture<>();
            CompletableFuture<T> earlier = running.putIfAbsent(key, mine);
            if (earlier != null) {
                // A later caller continues in its own Vert.x context, and not in the first caller's.
                Context own = Vertx.currentContext();
                return earlier.whenCompleteAsync((value, failure) -> {}, step -> RequestId.runOn(own, step));
            }
            deferred(work::get)
                    .eventually(() -> {
                        running.remove(key);
                    })
                    .subscribe()
                    .with(mine::complete, mine::completeExceptionally);
            return mine.copy();
        });
    }
}
