package dev.holdfast.write.policy;

import static dev.holdfast.platform.async.Unis.fromFuture;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RefChange;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Compares changes with patterns. A write may have 100,000 changes and meet 100 patterns, which is too much for an event loop. */
public final class ChangeScan {
    private static final int MAX_ON_EVENT_LOOP = 16;

    private ChangeScan() {}

    /** Gives what the test finds for each change, in order. The test may run on a worker thread; the answer comes on the caller's. */
    public static <T> Uni<List<T>> find(Collection<RefChange> changes, Function<RefChange, Optional<T>> test) {
        Context context = Vertx.currentContext();
        return context == null || changes.size() <= MAX_ON_EVENT_LOOP
                ? just(scan(changes, test))
                : fromFuture(() -> context.executeBlocking(() -> scan(changes, test), false));
    }

    private static <T> List<T> scan(Collection<RefChange> changes, Function<RefChange, Optional<T>> test) {
        return changes.stream().map(test).flatMap(Optional::stream).toList();
    }
}
