package dev.holdfast.feature.migrations.worker;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.feature.migrations.postgres.SqlErrorKind;
import dev.holdfast.feature.migrations.postgres.TargetSession;
import dev.holdfast.feature.migrations.postgres.TargetSession.Isolation;
import dev.holdfast.feature.migrations.postgres.UpdateHazards;
import dev.holdfast.feature.migrations.rules.KeysetSql;
import dev.holdfast.feature.migrations.rules.KeysetSql.KeyRange;
import dev.holdfast.feature.migrations.rules.KeysetSql.Slice;
import dev.holdfast.feature.migrations.state.StepResult;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The step {@code check_values}, which finds a row that cannot be changed before the migration changes anything. Such a
 * row would stop the batches halfway, and the guard would fail each of the application's updates of it.
 *
 * <p>If the table has {@link UpdateHazards}, the check walks the primary key, makes the change in paced sub-batches,
 * and rolls each one back. The position is stored after each sub-batch, so a pause, a crash or a locked row does not
 * restart the walk. Last, if a value might not fit its new type, one read-only statement converts all values. That
 * statement also sees the rows that the application has written behind the walk.
 */
record RowCheck(StepContext context) {
    /** A migration that already has a guard is being renewed by an upgrade. It has changed rows, so it gets no walk. */
    Uni<StepResult> run() {
        boolean renewal = context.migration().lifecycle().guarded();
        UpdateHazards hazards = context.keyset().hazards(context.session());
        return hazards.exist()
                .chain(exist ->
                        when(exist && !renewal, () -> context.highestKey().chain(this::walkThrough)))
                .chain(this::convertAllValues)
                .replaceWith(StepResult.COMPLETED)
                .onFailure(Problem.is(ErrorCode.INVALID_ARGUMENT))
                .recoverWithItem(refusal -> StepResult.failedForGood("Nothing was changed. " + refusal.getMessage()));
    }

    private Uni<Void> convertAllValues() {
        return whenPresent(
                context.keyset().checkConversion(KeysetSql.ALL_ROWS),
                statement -> context.session()
                        .transact(TargetSession.UNLIMITED, KeysetSql.ROW_LOCK_TIMEOUT, statement)
                        .invoke(context.keyset()::requireValuesFit));
    }

    /** The walk stops at the key that was highest at its start, so that it ends however fast rows arrive. */
    private Uni<Void> walkThrough(Slice highest) {
        List<String> end = highest.last();
        return end == null ? done() : context.repeatPaced(() -> trySubBatch(end));
    }

    /** Returns whether rows are left. */
    private Uni<Boolean> trySubBatch(List<String> end) {
        KeyRange rest = new KeyRange(context.migration().position(), end);
        int size = context.sizer().sizeFor(context.pace());
        long start = System.nanoTime();
        return tryChange(context.keyset().changeWithoutIndex(rest, size))
                .onFailure(Problem.is(ErrorCode.INVALID_ARGUMENT))
                .transform(refusal -> withPosition(refusal, rest, size))
                .invoke(slice -> tune(size, slice, StepThrottle.since(start)))
                .chain(slice -> storePosition(slice.last(), end))
                // Fewer rows are also less likely to include a locked one.
                .onFailure(failure ->
                        (SqlErrorKind.TIMEOUT.caused(failure) || SqlErrorKind.LOCK.caused(failure)) && size > 1)
                .recoverWithItem(failure -> {
                    context.countFailure(SqlErrorKind.LOCK.caused(failure) ? SqlErrorKind.LOCK : SqlErrorKind.TIMEOUT);
                    context.sizer().shrinkAfterTimeout();
                    return true;
                });
    }

    /**
     * Rows that need no change are quick, and say nothing of how long a dense stretch would keep its rows locked. So they let
     * the size grow back to the configured one, and no further.
     */
    private void tune(int size, Slice slice, Duration took) {
        context.sizer().observe(size < context.pace().subBatchSize() ? size : slice.changed(), took, context);
    }

    private Uni<Boolean> storePosition(@Nullable List<String> last, List<String> end) {
        return last == null
                ? just(false)
                : context.claim().storeCheckPosition(last).replaceWith(!last.equals(end));
    }

    /**
     * A row may stay unchanged because a trigger skipped it, or because the application wrote it meanwhile. Only a
     * second try under one snapshot tells which. The first try takes no such snapshot, since a busy row would always
     * fail it.
     */
    private Uni<Slice> tryChange(String statement) {
        Uni<Slice> confirm =
                rollBack(Isolation.REPEATABLE_READ, statement).invoke(context.keyset()::requireNoneSkipped);
        return rollBack(Isolation.READ_COMMITTED, statement)
                .chain(slice -> slice.skipped() > 0 ? confirm : just(slice));
    }

    private Uni<Slice> rollBack(Isolation isolation, String statement) {
        Duration timeout = context.pace().statementTimeout();
        return context.session()
                .tryAndRollBack(isolation, timeout, KeysetSql.ROW_LOCK_TIMEOUT, KeysetSql.PLANNER_SETTINGS + statement)
                .map(Slice::of);
    }

    private static Problem withPosition(Throwable refusal, KeyRange rest, int size) {
        return ErrorCode.INVALID_ARGUMENT.because("One of the first %d rows that need the change%s is refused: %s"
                .formatted(size, rest.after() == null ? "" : " after the key " + rest.after(), refusal.getMessage()));
    }
}
