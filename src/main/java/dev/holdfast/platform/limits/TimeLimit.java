package dev.holdfast.platform.limits;

import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import java.time.Duration;

/** How long blocking work may take whose cost a request decides. The time runs from the limit's creation. Not thread-safe. */
public final class TimeLimit {
    private final Duration timeout;
    private final String detail;
    private long start = System.nanoTime();

    /** {@code detail} is that of the failure, with {@code %d} for the time-out in milliseconds. */
    public TimeLimit(Duration timeout, String detail) {
        this.timeout = timeout;
        this.detail = detail;
    }

    /** Fails if the time is up. That blames the request, because another replica would take as long. */
    public void check() {
        if (System.nanoTime() - start > timeout.toNanos()) {
            throw Cause.TIMEOUT.because(detail.formatted(timeout.toMillis())).blaming(Blame.REQUEST);
        }
    }

    public void restart() {
        start = System.nanoTime();
    }
}
