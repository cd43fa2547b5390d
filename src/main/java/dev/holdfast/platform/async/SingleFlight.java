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

/** Runs one piece of work for a key at a time. Later callers share its result, and it goes on when they give up. */
public final class SingleFlight<K, T> {
    private final Map<K, CompletableFuture<T>> running = new ConcurrentHashMap<>();

    public Uni<T> join(K key, Supplier<Uni<T>> work) {
        return Uni.createFrom().completionStage(() -> {
            CompletableFuture<T> mine = new CompletableFuture<>();
            CompletableFuture<T> earlier = running.putIfAbsent(key, mine);
            if (earlier != null) {
                // A later caller goes on in its own context, and not in the first one's.
                Context own = Vertx.currentContext();
                return own == null
                        ? earlier.copy()
                        : earlier.whenCompleteAsync((value, failure) -> {}, step -> RequestId.runOn(own, step));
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
