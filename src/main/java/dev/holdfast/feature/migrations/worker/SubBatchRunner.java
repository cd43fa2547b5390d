package dev.holdfast.feature.migrations.worker;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.feature.migrations.postgres.SqlErrorKind;
import dev.holdfast.feature.migrations.postgres.TargetFailure;
import dev.holdfast.feature.migrations.rules.KeysetSql.KeyRange;
import dev.holdfast.feature.migrations.rules.KeysetSql.Slice;
import dev.holdfast.feature.migrations.state.MigrationBatch;
import dev.holdfast.feature.migrations.state.MigrationRetryPolicy;
import dev.holdfast.feature.migrations.state.PaceSettings;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;

/**
 * Makes one attempt at a batch, one sub-batch after another. It stores a checkpoint before each pause, and otherwise
 * four times a second. A crash loses only the count of the rows changed since the last checkpoint. Those rows are no
 * longer candidates, so none is changed twice.
 */
final class SubBatchRunner {
    private static final Duration CHECKPOINT_EVERY = Duration.ofMillis(250);
    private static final Slice NOTHING = new Slice(0, 0, 0, null);

    private final StepContext context;
    private final SubBatchSizer sizer;
    private MigrationBatch batch;
    private KeyRange rest;
    private Slice unsaved = NOTHING;
    private long savedAt = System.nanoTime();

    SubBatchRunner(StepContext context, MigrationBatch batch) {
        this.context = context;
        this.sizer = context.sizer();
        this.batch = batch;
        this.rest = batch.rest();
    }

    Uni<Void> run() {
        return context.repeatPaced(this::runSubBatch)
                .onFailure()
                .recoverWithUni(failure -> checkpoint(false).chain(() -> recordFailure(failure)));
    }

    /** Returns whether the batch has rows left. */
    private Uni<Boolean> runSubBatch() {
        PaceSettings pace = context.pace();
        int size = sizer.sizeFor(pace);
        long start = System.nanoTime();
        return context.run(context.keyset().change(rest, size), pace.statementTimeout())
                .chain(slice -> {
                    Duration took = StepThrottle.since(start);
                    sizer.observe(slice.rows(), took, context);
                    context.metrics().recordSubBatch(context.migration(), took, slice.changed());
                    return advance(slice, size);
                });
    }

    private Uni<Boolean> advance(Slice slice, int asked) {
        List<String> last = slice.last();
        unsaved = unsaved.followedBy(slice);
        if (last == null || slice.rows() < asked || last.equals(rest.through())) {
            return checkpoint(true).replaceWith(false);
        }
        rest = new KeyRange(last, rest.through());
        boolean due =
                context.throttle().mayWait() || StepThrottle.since(savedAt).compareTo(CHECKPOINT_EVERY) > 0;
        return when(due, () -> checkpoint(false)).replaceWith(true);
    }

    /** A count is sent only once, because a checkpoint that seemed to fail may have been stored. */
    private Uni<Void> checkpoint(boolean batchDone) {
        Slice sent = unsaved;
        unsaved = NOTHING;
        savedAt = System.nanoTime();
        return context.claim()
                .checkpoint(batch, sent, batchDone, sizer.measurement())
                .invoke(saved -> {
                    batch = saved.batch();
                    sizer.adopt(saved.subBatchSize());
                })
                .replaceWithVoid();
    }

    /** An outage is no fault of the batch, so it ends the whole attempt at the step instead. */
    private Uni<Void> recordFailure(Throwable failure) {
        if (!(failure instanceof TargetFailure target) || target.kind().isOutage()) {
            return Uni.createFrom().failure(failure);
        }
        int attempts = batch.attempts() + 1;
        int tried = sizer.size();
        context.countFailure(target.kind());
        if (target.kind() == SqlErrorKind.TIMEOUT) {
            sizer.shrinkAfterTimeout();
        }
        Duration delay = MigrationRetryPolicy.batchDelay(target.kind(), attempts);
        boolean splits = delay != null && MigrationRetryPolicy.splitsBatch(target.kind(), attempts);
        return context.claim()
                .recordBatchFailure(batch, target.detail(), delay)
                .chain(() -> when(splits, () -> split(tried)));
    }

    /**
     * The cause lies among the rows that were just tried, so the batch keeps half of those. One row cannot be split.
     */
    private Uni<Void> split(int tried) {
        long half = Math.max(1, Math.min(tried, batch.rowsTotal() - batch.rowsDone()) / 2);
        return context.find(rest, half).chain(front -> {
            boolean leavesRows = front.last() != null && !rest.through().equals(front.last());
            return when(leavesRows, () -> context.claim().split(batch, front));
        });
    }
}
