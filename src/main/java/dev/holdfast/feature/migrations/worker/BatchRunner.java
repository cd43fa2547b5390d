package dev.holdfast.feature.migrations.worker;

import static dev.holdfast.platform.async.Unis.delay;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.migrations.rules.KeysetSql.KeyRange;
import dev.holdfast.feature.migrations.state.BatchStore.UnfinishedBatch;
import dev.holdfast.feature.migrations.state.MigrationBatch;
import dev.holdfast.feature.migrations.state.MigrationBatch.BatchState;
import dev.holdfast.feature.migrations.state.StepResult;
import dev.holdfast.platform.async.Loops;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The step {@code run_batches}, which changes the rows. It creates one batch at a time from the keys up to the bound,
 * and runs it. A batch that fails waits for its retry while later batches go on. The migration fails once only batches
 * without attempts are left.
 */
final class BatchRunner {
    /** If this many batches fail, the cause is unlikely to lie in single rows, and further batches would fail too. */
    private static final int MAX_UNFINISHED = 5;

    private static final Duration RETRY_POLL = Duration.ofMillis(100);

    private final StepContext context;
    private final @Nullable List<String> bound;
    private @Nullable List<String> position;
    private boolean allCreated;
    private long searchLimit = Integer.MAX_VALUE;
    private StepResult result = StepResult.COMPLETED;

    BatchRunner(StepContext context) {
        this.context = context;
        this.bound = context.migration().bound();
        this.position = context.migration().position();
    }

    Uni<StepResult> run() {
        return Loops.repeatWhile(() -> context.claim().unfinishedBatches().chain(this::advance), more -> more)
                .replaceWith(() -> result);
    }

    /** Runs a batch, creates one, or waits for a retry. Returns whether anything is left to do. */
    private Uni<Boolean> advance(List<UnfinishedBatch> unfinished) {
        context.claim().requireWanted();
        Optional<UnfinishedBatch> due =
                unfinished.stream().filter(UnfinishedBatch::due).findFirst();
        if (due.isPresent()) {
            return new SubBatchRunner(context, due.get().batch()).run().replaceWith(true);
        }
        if (bound != null && !allCreated && unfinished.size() < MAX_UNFINISHED) {
            return createBatch(new KeyRange(position, bound)).replaceWith(true);
        }
        if (unfinished.stream().anyMatch(waiting -> waiting.batch().state() == BatchState.PENDING)) {
            return delay(RETRY_POLL).replaceWith(true);
        }
        if (!unfinished.isEmpty()) {
            MigrationBatch first = unfinished.get(0).batch();
            result = StepResult.failedForGood(
                    "Batch %d failed after %d attempts. %s".formatted(first.id(), first.attempts(), first.lastError()));
        }
        return just(false);
    }

    /** Once a search has had to ask for fewer rows, later searches raise their limit only gradually. */
    private Uni<Void> createBatch(KeyRange rest) {
        long limit = Math.min(searchLimit, context.pace().batchSize());
        return context.find(rest, limit).chain(found -> {
            List<String> last = found.last();
            if (last == null) {
                allCreated = true;
                return done();
            }
            searchLimit = found.rows() < limit
                    ? found.rows()
                    : Math.min(Integer.MAX_VALUE, searchLimit + searchLimit / 4 + 1);
            position = last;
            return context.claim().addBatch(new KeyRange(rest.after(), last), found.rows());
        });
    }
}
