package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.rules.Keyset;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The step that changes the rows. It cuts one batch at a time from the keys up to the bound, and runs it. A batch that
 * fails waits for its retry while later ones go on, and the migration fails when only failed ones are left.
 */
final class Batches {
    /** With this many in trouble, the fault is hardly in single rows, and cutting more would only spread it. */
    private static final int MAX_OPEN = 5;

    private static final Duration RETRY_POLL = Duration.ofMillis(100);

    private final Work work;
    private final BatchStore store;
    private final Pace pace;
    private final @Nullable List<String> bound;
    private @Nullable List<String> cutThrough;
    private boolean allCut;
    private long cutLimit = Integer.MAX_VALUE;
    private Outcome outcome = new Outcome.Completed();

    Batches(Work work, BatchStore store) {
        this.work = work;
        this.store = store;
        this.pace = new Pace(work.tuning().subBatchSize());
        this.bound = work.claim().migration().bound();
        this.cutThrough = work.claim().migration().cutThrough();
    }

    Uni<Outcome> run() {
        return Loop.run(() -> store.open(work.claim().migration().id()).chain(this::next))
                .map(done -> outcome);
    }

    private Uni<Boolean> next(List<BatchStore.Open> open) {
        work.claim().requireWanted();
        Optional<BatchStore.Open> due =
                open.stream().filter(BatchStore.Open::due).findFirst();
        if (due.isPresent()) {
            return new BatchRun(work, pace, due.get().batch()).run().chain(() -> Loop.AGAIN);
        }
        if (bound != null && !allCut && open.size() < MAX_OPEN) {
            return cut(new Keyset.Range(cutThrough, bound)).chain(() -> Loop.AGAIN);
        }
        if (open.stream().anyMatch(waiting -> waiting.batch().state() == Batch.BatchState.PENDING)) {
            return Loop.nap(RETRY_POLL).chain(() -> Loop.AGAIN);
        }
        if (!open.isEmpty()) {
            Batch first = open.get(0).batch();
            outcome = new Outcome.Failed(
                    "Batch %d failed after %d attempts. %s".formatted(first.id(), first.attempts(), first.lastError()),
                    true);
        }
        return Loop.DONE;
    }

    /** A limit that had to be narrowed widens again only step by step. */
    private Uni<Void> cut(Keyset.Range rest) {
        return work.find(rest, Math.min(cutLimit, work.tuning().batchSize())).chain(found -> {
            List<String> last = found.last();
            if (last == null) {
                allCut = true;
                return Uni.createFrom().voidItem();
            }
            cutLimit = found.rows() < Math.min(cutLimit, work.tuning().batchSize())
                    ? found.rows()
                    : Math.min(Integer.MAX_VALUE, cutLimit + cutLimit / 4 + 1);
            cutThrough = last;
            return work.claim().addBatch(new Keyset.Range(rest.after(), last), found.rows());
        });
    }
}
