package dev.holdfast.disk;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** How long a transfer's thread waits for the other end. It is less while the thread is needed for others. */
public record TransferPatience(Duration longest, BooleanSupplier crowded) {
    /** The system of a steady reader at 16 KiB/s asks for more only every 6 to 8 s. */
    private static final Duration WHEN_CROWDED = Duration.ofSeconds(10);

    private static final Duration GLANCE = Duration.ofMillis(500);

    /** Waits at most so long, and tells whether the wait is over. */
    @FunctionalInterface
    public interface Wait {
        boolean upTo(long millis) throws InterruptedException;
    }

    public static TransferPatience of(Duration longest) {
        return new TransferPatience(longest, () -> false);
    }

    /** False if it ran out. */
    public boolean outlasts(Wait wait) throws InterruptedIOException {
        try {
            for (Duration waited = GLANCE; !wait.upTo(GLANCE.toMillis()); waited = waited.plus(GLANCE)) {
                if (waited.compareTo(longest) >= 0 || (waited.compareTo(WHEN_CROWDED) >= 0 && crowded.getAsBoolean())) {
                    return false;
                }
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }
}
