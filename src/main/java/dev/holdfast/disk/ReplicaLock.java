package dev.holdfast.disk;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.http.Streams;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** The reentrant lock of one replica. Prepare, Apply, installing a pack and the last step of pruning all hold it. */
public final class ReplicaLock {
    /** A lock that has been held for this long counts as stuck, as when its holder waits for a stalled PostgreSQL. */
    private static final Duration STUCK_AFTER = Duration.ofMillis(500);

    private static final Duration POLL = Duration.ofMillis(20);

    /** At most this many call threads wait for a stuck lock. The node needs its other threads for other repositories. */
    private static final int MAX_STUCK_WAITERS = 8;

    private final ReentrantLock lock = new ReentrantLock();
    private final Semaphore stuckWaiters = new Semaphore(MAX_STUCK_WAITERS);
    private final Duration patience;
    private volatile long takenAt;

    public ReplicaLock(Duration patience) {
        this.patience = patience;
    }

    /** A step with no result. */
    @FunctionalInterface
    public interface Step {
        void run() throws IOException;

        default Callable<Boolean> asCallable() {
            return () -> {
                run();
                return true;
            };
        }
    }

    /** How long short work, such as a storage call, waits for the lock. */
    public Duration patience() {
        return patience;
    }

    public <T> T hold(Callable<T> work) throws IOException {
        return hold(this::tryLockBriefly, work);
    }

    public void run(Step step) throws IOException {
        hold(this::tryLockBriefly, step.asCallable());
    }

    /** For the last step of long work, which is worth a longer wait. Such work has its own threads, so any number may wait. */
    public void runPatiently(Step step) throws IOException {
        hold(() -> lock.tryLock(Streams.STALL.toNanos(), TimeUnit.NANOSECONDS), step.asCallable());
    }

    private <T> T hold(Callable<Boolean> tryLock, Callable<T> work) throws IOException {
        try {
            if (!tryLock.call()) {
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

    private boolean tryLockBriefly() throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        do {
            if (lock.tryLock(Math.min(POLL.toNanos(), deadline - System.nanoTime()), TimeUnit.NANOSECONDS)) {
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
