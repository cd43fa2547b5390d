package dev.holdfast.disk;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** How long a worker thread may wait, as for the other end of a transfer. The limit is shorter while threads are scarce. */
public record WaitLimit(Duration longest, BooleanSupplier threadsScarce) {
    /** Must exceed 8 s: the operating system of a client that reads steadily at 16 KiB/s asks for more only every 6 to 8 s. */
    private static final Duration WHEN_SCARCE = Duration.ofSeconds(10);

    private static final Duration POLL = Duration.ofMillis(500);

    /** One bounded wait for an event. Returns whether the event has happened. */
    @FunctionalInterface
    public interface Wait {
        boolean upTo(long millis) throws InterruptedException;
    }

    public static WaitLimit of(Duration longest) {
        return new WaitLimit(longest, () -> false);
    }

    /** Repeats the wait until the event happens. Returns false if the limit is reached first. */
    public boolean await(Wait wait) throws InterruptedIOException {
        try {
            for (Duration waited = POLL; !wait.upTo(POLL.toMillis()); waited = waited.plus(POLL)) {
                if (waited.compareTo(longest) >= 0
                        || (waited.compareTo(WHEN_SCARCE) >= 0 && threadsScarce.getAsBoolean())) {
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
