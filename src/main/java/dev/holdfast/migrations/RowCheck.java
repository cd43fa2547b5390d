package dev.holdfast.migrations;

import static dev.holdfast.db.Unis.done;
import static dev.holdfast.db.Unis.just;
import static dev.holdfast.db.Unis.when;

import dev.holdfast.db.Loops;
import dev.holdfast.migrations.postgres.Fault;
import dev.holdfast.migrations.postgres.Session;
import dev.holdfast.migrations.rules.Keyset;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tries the change on every row before the migration changes anything, to find a trigger or constraint that refuses
 * only some rows. It walks the primary key in paced sub-batches, and rolls each one back.
 *
 * <p>The position is stored after each sub-batch. So a pause, a crash or a locked row does not restart the walk.
 */
final class RowCheck {
    private final Work work;
    private final Pace pace;

    RowCheck(Work work) {
        this.work = work;
        this.pace = new Pace(work.tuning().subBatchSize());
    }

    /** Stops at the key that is highest now, so that it ends however fast rows arrive. */
    Uni<Void> run() {
        return work.run(work.keyset().highest(), Session.UNLIMITED).chain(highest -> walkThrough(highest.last()));
    }

    private Uni<Void> walkThrough(@Nullable List<String> highest) {
        return highest == null
                ? done()
                : Loops.repeatWhile(() -> work.gate().pass().chain(() -> subBatch(highest)), more -> more);
    }

    /** Gives whether rows are left. */
    private Uni<Boolean> subBatch(List<String> highest) {
        Keyset.Range rest = new Keyset.Range(work.claim().migration().cutThrough(), highest);
        int size = Math.min(pace.size(), work.tuning().subBatchCeiling());
        long start = System.nanoTime();
        return rehearse(work.keyset().changeWithoutIndex(rest, size))
                .onFailure(Problem.is(ErrorCode.INVALID_ARGUMENT))
                .transform(refusal -> withPosition(refusal, rest, size))
                .invoke(() -> pace.observe(
                        size,
                        Gate.since(start),
                        work.gate().rest(),
                        work.claim().migration()))
                .chain(slice -> slice.last() == null
                        ? just(false)
                        : work.claim().checkedThrough(slice.last()).replaceWith(!highest.equals(slice.last())))
                .onFailure(failure -> Fault.TIMEOUT.caused(failure) && size > 1)
                .recoverWithItem(failure -> shrink());
    }

    /**
     * A row may go unchanged because a trigger skipped it, or because the application wrote it meanwhile. Only a second
     * try under one snapshot tells which. The first try does without, since a busy row would fail it again and again.
     */
    private Uni<Keyset.Slice> rehearse(String statement) {
        return rehearse(Session.Isolation.READ_COMMITTED, statement)
                .call(slice -> when(
                        slice.skipped() > 0,
                        () -> rehearse(Session.Isolation.REPEATABLE_READ, statement)
                                .invoke(again -> Trial.requireNoneSkipped(work.keyset(), again))));
    }

    private Uni<Keyset.Slice> rehearse(Session.Isolation isolation, String statement) {
        Duration timeout = Duration.ofMillis(work.tuning().statementTimeoutMs());
        return work.session()
                .rehearse(isolation, timeout, Work.ROW_LOCK_TIMEOUT, Keyset.PLANNER + statement)
                .map(Keyset.Slice::of);
    }

    private boolean shrink() {
        work.metrics().failed(work.claim().migration(), Fault.TIMEOUT);
        pace.timedOut();
        return true;
    }

    private static Problem withPosition(Throwable refusal, Keyset.Range rest, int size) {
        return ErrorCode.INVALID_ARGUMENT.because("One of the first %d rows that need the change%s is refused: %s"
                .formatted(size, rest.after() == null ? "" : " after the key " + rest.after(), refusal.getMessage()));
    }
}
