package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Fault;
import dev.holdfast.feature.migrations.postgres.TargetFailure;
import dev.holdfast.feature.migrations.rules.Keyset;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;

/**
 * One attempt at a batch, sub-batch by sub-batch. Progress is recorded during pauses, and else four times a second. A
 * crash loses only the count of what was done since: those rows are no longer candidates, so none is changed twice.
 */
final class BatchRun {
    private static final Duration CHECKPOINT_EVERY = Duration.ofMillis(250);
    private static final Keyset.Slice NOTHING = new Keyset.Slice(0, 0, 0, null);

    private final Work work;
    private final Pace pace;
    private Batch batch;
    private Keyset.Range rest;
    private Keyset.Slice unsaved = NOTHING;
    private long savedAt = System.nanoTime();

    BatchRun(Work work, Pace pace, Batch batch) {
        this.work = work;
        this.pace = pace;
        this.batch = batch;
        this.rest = batch.rest();
    }

    Uni<Void> run() {
        return Loop.run(() -> work.gate().pass().chain(this::subBatch))
                .onFailure()
                .recoverWithUni(failure -> checkpoint(false).chain(() -> recover(failure)));
    }

    private Uni<Boolean> subBatch() {
        if (work.tuning().subBatchSize() != pace.storedSize()) {
            pace.adopt(work.tuning().subBatchSize());
        }
        int size = Math.min(pace.size(), work.tuning().subBatchCeiling());
        long start = System.nanoTime();
        return work.run(work.keyset().change(rest, size)).chain(slice -> {
            Duration took = Gate.since(start);
            pace.observe(slice.rows(), took, work.gate().rest(), work.claim().migration());
            work.metrics().ran(work.claim().migration(), took, slice.changed());
            return advance(slice, size);
        });
    }

    private Uni<Boolean> advance(Keyset.Slice slice, int asked) {
        List<String> last = slice.last();
        unsaved = unsaved.followedBy(slice);
        if (last == null || slice.rows() < asked || last.equals(rest.through())) {
            return checkpoint(true).chain(() -> Loop.DONE);
        }
        rest = new Keyset.Range(last, rest.through());
        boolean due = work.gate().mayWait() || Gate.since(savedAt).compareTo(CHECKPOINT_EVERY) > 0;
        return due ? checkpoint(false).chain(() -> Loop.AGAIN) : Loop.AGAIN;
    }

    /** What was sent is never sent again, since a checkpoint that seemed to fail may have counted it. */
    private Uni<Void> checkpoint(boolean done) {
        Keyset.Slice sent = unsaved;
        unsaved = NOTHING;
        savedAt = System.nanoTime();
        return work.claim()
                .checkpoint(batch, sent, done, pace)
                .invoke(saved -> {
                    batch = saved.batch();
                    pace.adopt(saved.tuning().subBatchSize());
                })
                .replaceWithVoid();
    }

    private Uni<Void> recover(Throwable failure) {
        if (!(failure instanceof TargetFailure target) || target.fault().isOutage()) {
            return Uni.createFrom().failure(failure);
        }
        int attempts = batch.attempts() + 1;
        int tried = pace.size();
        work.metrics().failed(work.claim().migration(), target.fault());
        if (target.fault() == Fault.TIMEOUT) {
            pace.timedOut();
        }
        Duration delay = Retry.batchDelay(target.fault(), attempts);
        Uni<Void> recorded = work.claim().setBack(batch, target.detail(), delay);
        return delay != null && Retry.splits(target.fault(), attempts) ? recorded.chain(() -> split(tried)) : recorded;
    }

    /** The trouble lies in the rows just tried, so the lower part is half of those. One row cannot be split. */
    private Uni<Void> split(int tried) {
        long half = Math.max(1, Math.min(tried, batch.rowsTotal() - batch.rowsDone()) / 2);
        return work.find(rest, half)
                .chain(front -> front.last() == null || rest.through().equals(front.last())
                        ? Uni.createFrom().voidItem()
                        : work.claim().split(batch, front));
    }
}
