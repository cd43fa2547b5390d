package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;

import io.smallrye.mutiny.Uni;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * A limit on calls in flight. Cancelling does not pass through SmallRye's guard, so a call runs on after its caller has given up. The
 * call therefore keeps its permit until it has really ended.
 */
final class Permits {
    private final Semaphore free;

    Permits(int limit) {
        this.free = new Semaphore(limit);
    }

    /** Runs the call to its end if a permit is free, and otherwise gives {@code refusal}. */
    <T> Uni<T> run(Supplier<Uni<? extends T>> call, Supplier<Uni<? extends T>> refusal) {
        return Uni.createFrom().emitter(caller -> {
            Uni<T> outcome = free.tryAcquire()
                    ? Uni.createFrom().<T>deferred(call).eventually(() -> free.release())
                    : deferred(refusal);
            outcome.subscribe().with(caller::complete, caller::fail);
        });
    }
}
