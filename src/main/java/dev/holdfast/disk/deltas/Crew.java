package dev.holdfast.disk.deltas;

import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.concurrent.Phaser;
import org.apache.commons.io.function.IORunnable;
import org.jspecify.annotations.Nullable;

/**
 * One piece of work that the calling thread runs, and that other threads join if they are free in time. The caller waits only for those
 * that have joined, so busy threads never hold it up. Thread-safe.
 */
final class Crew {
    /** Terminates when the last member has left, and then admits no other. */
    private final Phaser members = new Phaser(1);

    /** Dropped at the end, since an assistant that is still queued would keep the work's memory. */
    private volatile @Nullable IORunnable work;

    private volatile @Nullable Throwable failure;

    /** Returns when no thread runs the work any more, and throws a failure of any of them. */
    void run(IORunnable shared, Executor assistants, int invited) throws IOException {
        work = shared;
        for (int i = 0; i < invited; i++) {
            assistants.execute(this::join);
        }
        attempt();
        members.arriveAndDeregister();
        members.awaitAdvance(0);
        work = null;
        if (failure instanceof IOException e) {
            throw e;
        } else if (failure instanceof RuntimeException e) {
            throw e;
        } else if (failure instanceof Error e) {
            throw e;
        }
    }

    /** Whether a member has failed, so that the others should stop. */
    boolean hasFailed() {
        return failure != null;
    }

    private void join() {
        if (members.register() >= 0) {
            attempt();
            members.arriveAndDeregister();
        }
    }

    private void attempt() {
        try {
            IORunnable shared = work;
            if (shared != null) {
                shared.run();
            }
        } catch (IOException | RuntimeException | Error e) {
            failure = e;
        }
    }
}
