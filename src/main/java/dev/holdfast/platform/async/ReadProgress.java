package dev.holdfast.platform.async;

import io.smallrye.mutiny.Context;
import java.time.Duration;
import java.util.Optional;

/**
 * When the reader of a transfer's output last took some of it. Whoever writes the output to a socket passes this to its source,
 * in the subscription's context, because demand for whole chunks comes too seldom to tell a slow reader from a stalled one.
 * Thread-safe.
 */
public final class ReadProgress {
    private static final String KEY = ReadProgress.class.getName();

    private volatile long movedAt = System.nanoTime();

    public static Optional<ReadProgress> of(Context subscription) {
        return subscription.contains(KEY) ? Optional.of(subscription.get(KEY)) : Optional.empty();
    }

    Context asContext() {
        return Context.of(KEY, this);
    }

    public void moved() {
        movedAt = System.nanoTime();
    }

    Duration silence() {
        return Duration.ofNanos(System.nanoTime() - movedAt);
    }

    public boolean movedWithin(Duration time) {
        return silence().compareTo(time) < 0;
    }
}
