package dev.holdfast.feature.history;

import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.http.Streams;
import java.io.OutputStream;
import java.time.Duration;
import org.apache.commons.io.output.ProxyOutputStream;

/** What stops a read: its client leaves, or it works for too long without sending a byte. */
final class ReadLimit {
    private final Duration timeout;
    private long deadline;
    private volatile boolean cancelled;

    ReadLimit(Duration timeout) {
        this.timeout = timeout;
        restart();
    }

    /** May be called on any thread. */
    void cancel() {
        cancelled = true;
    }

    /** Fails if the read must stop. A time-out blames the request, because another replica would take as long. */
    void check() {
        if (cancelled) {
            throw Streams.broken();
        }
        if (System.nanoTime() - deadline > 0) {
            throw Cause.TIMEOUT
                    .because("The read did not get to an answer within " + timeout.toMillis()
                            + " ms. Ask for less, or fetch the commits with git.")
                    .blaming(Blame.REQUEST);
        }
    }

    /** The same stream, but the time starts again after each write. So the time spent waiting for a slow client does not count. */
    OutputStream restartedBy(OutputStream out) {
        return new ProxyOutputStream(out) {
            @Override
            protected void afterWrite(int bytes) {
                restart();
            }
        };
    }

    void restart() {
        deadline = System.nanoTime() + timeout.toNanos();
    }
}
