package dev.holdfast.platform.async;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import java.util.function.Supplier;

/** From Vert.x's futures to Mutiny. */
public final class Futures {
    private Futures() {}

    /** Starts the operation on each subscription. */
    public static <T> Uni<T> uni(Supplier<Future<T>> operation) {
        return Uni.createFrom().emitter(emitter -> operation.get().onComplete(emitter::complete, emitter::fail));
    }
}
