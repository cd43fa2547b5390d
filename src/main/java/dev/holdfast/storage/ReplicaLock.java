package dev.holdfast.storage;

import dev.holdfast.problem.Cause;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** A replica's local lock. Prepare, Apply, the installing of a pack and the last step of pruning exclude each other by it. */
public final class ReplicaLock {
    private final ReentrantLock lock = new ReentrantLock();
    private final Duration wait;

    ReplicaLock(Duration wait) {
        this.wait = wait;
    }

    /** A step with no result. */
    @FunctionalInterface
    public interface Step {
        void run() throws IOException;
    }

    public <T> T hold(Callable<T> work) throws IOException {
        return hold(wait, work);
    }

    public void run(Step step) throws IOException {
        run(wait, step);
    }

    /** For the end of long work, which is worth a longer wait. */
    void runPatiently(Step step) throws IOException {
        run(Streams.STALL, step);
    }

    private void run(Duration patience, Step step) throws IOException {
        hold(patience, () -> {
            step.run();
            return true;
        });
    }

    private <T> T hold(Duration patience, Callable<T> work) throws IOException {
        try {
            if (!lock.tryLock(patience.toMillis(), TimeUnit.MILLISECONDS)) {
                throw Cause.TIMEOUT.because(
                        "A replica stayed locked by other work for " + patience.toMillis() + " ms. Try again shortly.");
            }
            try {
                return work.call();
            } finally {
                lock.unlock();
            }
        } catch (IOException | RuntimeException e) {
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } catch (Exception e) {
            throw new IOException(e);
        }
    }
}
