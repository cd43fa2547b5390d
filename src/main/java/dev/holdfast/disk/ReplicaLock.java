package dev.holdfast.disk;

import dev.holdfast.platform.async.Streams;
import dev.holdfast.platform.errors.Cause;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** A replica's local lock. Prepare, Apply, the installing of a pack and the last step of pruning exclude each other by it. */
public final class ReplicaLock {
    /** A lock that has been held for this long is stuck, as behind a PostgreSQL that stalls. */
    private static final Duration STUCK_AFTER = Duration.ofMillis(500);

    private static final Duration GLANCE = Duration.ofMillis(20);

    /** So many of the node's call threads may wait for a stuck lock. The others are needed by other repositories. */
    private static final int MAX_STUCK_WAITERS = 8;

    private final ReentrantLock lock = new ReentrantLock();
    private final Semaphore stuckWaiters = new Semaphore(MAX_STUCK_WAITERS);
    private final Duration wait;
    private volatile long takenAt;

    public ReplicaLock(Duration wait) {
        this.wait = wait;
    }

    /** A step with no result. */
    @FunctionalInterface
    public interface Step {
        void run() throws IOException;
    }

    /** How long short work waits. */
    public Duration patience() {
        return wait;
    }

    public <T> T hold(Callable<T> work) throws IOException {
        return hold(false, work);
    }

    public void run(Step step) throws IOException {
        run(false, step);
    }

    /** For the end of long work, which is worth a longer wait. */
    public void runPatiently(Step step) throws IOException {
        run(true, step);
    }

    private void run(boolean patient, Step step) throws IOException {
        hold(patient, () -> {
            step.run();
            return true;
        });
    }

    private <T> T hold(boolean patient, Callable<T> work) throws IOException {
        try {
            if (!acquire(patient)) {
                throw Cause.TIMEOUT.because("A replica stayed locked by other work for too long. Try again shortly.");
            }
            try {
                if (lock.getHoldCount() == 1) {
                    takenAt = System.nanoTime();
                }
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

    private boolean acquire(boolean patient) throws InterruptedException {
        // Long work has threads of its own, and always waits.
        if (patient) {
            return lock.tryLock(Streams.STALL.toNanos(), TimeUnit.NANOSECONDS);
        }
        long deadline = System.nanoTime() + wait.toNanos();
        do {
            if (lock.tryLock(Math.min(GLANCE.toNanos(), deadline - System.nanoTime()), TimeUnit.NANOSECONDS)) {
                return true;
            }
        } while (System.nanoTime() - takenAt < STUCK_AFTER.toNanos() && deadline - System.nanoTime() > 0);
        if (!stuckWaiters.tryAcquire()) {
            return false;
        }
        try {
            return lock.tryLock(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } finally {
            stuckWaiters.release();
        }
    }
}
