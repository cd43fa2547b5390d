package dev.holdfast.feature.history;

import dev.holdfast.platform.http.Streams;
import dev.holdfast.platform.limits.TimeLimit;
import java.io.OutputStream;
import java.time.Duration;
import org.apache.commons.io.output.ProxyOutputStream;

/** What stops a read: its client leaves, or it works for too long without sending a byte. */
final class ReadLimit {
    private final TimeLimit time;
    private volatile boolean cancelled;

    ReadLimit(Duration timeout) {
        this.time = new TimeLimit(
                timeout,
                "The read did not get to an answer within %d ms. Ask for less, or fetch the commits with git.");
    }

    /** May be called on any thread. */
    void cancel() {
        cancelled = true;
    }

    /** Fails if the read must stop. */
    void check() {
        if (cancelled) {
            throw Streams.broken();
        }
        time.check();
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
        time.restart();
    }
}
