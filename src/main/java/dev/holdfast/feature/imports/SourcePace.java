package dev.holdfast.feature.imports;

import dev.holdfast.platform.errors.Cause;
import java.time.Duration;
import java.util.function.LongSupplier;

/**
 * Cuts off a source that keeps sending but gets nowhere. It must deliver a mebibyte in every ten minutes, and keep-alives and messages do
 * not count. What it may deliver is limited too, so every import ends. Not thread-safe.
 */
final class SourcePace {
    private static final Duration WINDOW = Duration.ofMinutes(10);
    private static final long MIN_BYTES_IN_WINDOW = 1 << 20;

    private final LongSupplier nanoTime;
    private long windowStart;
    private long bytesInWindow;

    SourcePace(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        this.windowStart = nanoTime.getAsLong();
    }

    void delivered(long bytes) {
        bytesInWindow += bytes;
        if (bytesInWindow >= MIN_BYTES_IN_WINDOW) {
            bytesInWindow = 0;
            windowStart = nanoTime.getAsLong();
        }
    }

    void requireKeptUp() {
        if (nanoTime.getAsLong() - windowStart > WINDOW.toNanos()) {
            throw Cause.UNAVAILABLE.because(
                    "The source sent less than 1 MiB in " + WINDOW.toMinutes() + " minutes, and was cut off.");
        }
    }
}
