package dev.holdfast.platform.async;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Names for the Mutiny patterns that Holdfast uses most. They are meant to be imported statically. Loops are in {@link Loops}. */
public final class Unis {
    private Unis() {}

    /** Succeeds at once, with no result. */
    public static Uni<Void> done() {
        return Uni.createFrom().voidItem();
    }

    /** Succeeds at once, with the given result. */
    public static <T extends @Nullable Object> Uni<T> just(T result) {
        return Uni.createFrom().item(result);
    }

    /** Builds the step anew for each subscriber. An exception that building throws becomes the step's failure. */
    public static <T> Uni<T> deferred(Supplier<Uni<? extends T>> step) {
        return Uni.createFrom().deferred(step);
    }

    /** Runs the step if the condition holds, and otherwise does nothing. */
    public static Uni<Void> when(boolean condition, Supplier<Uni<?>> step) {
        return condition ? step.get().replaceWithVoid() : done();
    }

    /** Runs the step with the value if there is one, and otherwise does nothing. */
    public static <T> Uni<Void> whenPresent(Optional<T> value, Function<T, Uni<?>> step) {
        return when(value.isPresent(), () -> step.apply(value.orElseThrow()));
    }

    /** Fails if the condition holds, and otherwise does nothing. */
    public static Uni<Void> failIf(boolean condition, Supplier<? extends Throwable> failure) {
        return when(condition, () -> Uni.createFrom().failure(failure.get()));
    }

    /** Runs both steps at once, and waits for both. */
    public static Uni<Void> together(Uni<?> one, Uni<?> other) {
        return Uni.combine().all().unis(one, other).discardItems();
    }

    /** Waits for the step, and succeeds whether or not the step did. */
    public static Uni<Void> ignoringFailure(Uni<?> step) {
        return step.replaceWithVoid().onFailure().recoverWithNull();
    }

    /** Starts the step without waiting for it. Its result and its failure are both dropped. */
    public static void inBackground(Uni<?> step) {
        step.subscribe().with(result -> {}, failure -> {});
    }

    /** Once the step has begun, it runs to its end even if its subscriber cancels. */
    public static <T> Uni<T> uncancellable(Uni<T> step) {
        return Uni.createFrom().emitter(emitter -> step.subscribe().with(emitter::complete, emitter::fail));
    }

    /** Waits for the step on this thread, which must not be an event loop. It sets no time limit, so the step must have its own. */
    public static <T> T block(Uni<T> step) {
        return step.await().indefinitely();
    }

    /** Succeeds after the given time. No thread waits meanwhile. */
    public static Uni<Void> delay(Duration time) {
        return done().onItem().delayIt().by(time);
    }

    /** Starts a Vert.x operation for each subscriber. */
    public static <T> Uni<T> fromFuture(Supplier<Future<T>> operation) {
        return Uni.createFrom().emitter(emitter -> operation.get().onComplete(emitter::complete, emitter::fail));
    }
}
