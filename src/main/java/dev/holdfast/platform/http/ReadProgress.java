package dev.holdfast.platform.http;

import io.smallrye.mutiny.Context;
import java.time.Duration;
import java.util.Optional;

/**
 * The time at which the reader of a transfer last took some bytes. The code that writes to the socket passes this to the transfer's source,
 * in the subscription's context. The source needs it because demand for whole chunks comes too seldom to tell a slow reader from a stalled
 * one. Thread-safe.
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

    Duration idleTime() {
        return Duration.ofNanos(System.nanoTime() - movedAt);
    }

    public boolean movedWithin(Duration time) {
        return idleTime().compareTo(time) < 0;
    }
}
