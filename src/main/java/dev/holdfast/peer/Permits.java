package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;

import io.smallrye.mutiny.Uni;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * A limit on calls in flight. A call keeps its permit until it has ended, even if its caller gives up earlier: cancelling does not
 * pass through SmallRye's guard, so the call runs on.
 */
final class Permits {
    private final Semaphore free;

    Permits(int limit) {
        this.free = new Semaphore(limit);
    }

    /** Runs the call to its end if a permit is free, and else gives {@code refusal}. */
    <T> Uni<T> run(Supplier<Uni<? extends T>> call, Supplier<Uni<? extends T>> refusal) {
        return Uni.createFrom().emitter(caller -> {
            Uni<T> outcome = free.tryAcquire()
                    ? Uni.createFrom().<T>deferred(call).eventually(() -> free.release())
                    : deferred(refusal);
            outcome.subscribe().with(caller::complete, caller::fail);
        });
    }
}
