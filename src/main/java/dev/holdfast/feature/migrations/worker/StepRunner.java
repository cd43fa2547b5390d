package dev.holdfast.feature.migrations.worker;

import static dev.holdfast.feature.migrations.state.MigrationStep.PROVE;
import static dev.holdfast.feature.migrations.state.StepResult.COMPLETED;
import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.delay;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.feature.migrations.postgres.HoldReason;
import dev.holdfast.feature.migrations.postgres.SqlErrorKind;
import dev.holdfast.feature.migrations.postgres.TargetDatabases;
import dev.holdfast.feature.migrations.postgres.TargetFailure;
import dev.holdfast.feature.migrations.postgres.TargetSession;
import dev.holdfast.feature.migrations.state.Migration;
import dev.holdfast.feature.migrations.state.MigrationStep;
import dev.holdfast.feature.migrations.state.StepClaim;
import dev.holdfast.feature.migrations.state.StepResult;
import dev.holdfast.feature.migrations.state.StepStoppedException;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import java.time.Duration;

/**
 * Makes one attempt at a claimed step.
 *
 * <p>A node that freezes and wakes later must not disturb the node that took over. The claim protects Holdfast's own
 * database from it. To protect the target database, an attempt first ends the session of any earlier attempt, then
 * checks its claim again, and only then starts work. A node that froze before that check stops at it. A node that froze
 * after it wakes to a closed connection.
 */
record StepRunner(StepClaim claim, TargetDatabases targets, MigrationMetrics metrics) {
    private static final Duration RENEW_EVERY = Duration.ofMillis(500);
    private static final StepResult GUARD_LOST = StepResult.failedForGood(
            "The guard trigger is disabled or gone. Enable it and retry, or cancel and start again.");

    Uni<StepResult> run() {
        Uni<StepResult> attempt = targets.withSession(claim.migration().database(), this::attempt);
        return Uni.combine().any().of(attempt, renewUntilStopped()).onFailure().recoverWithItem(this::resultOf);
    }

    /**
     * Renews the claim, and fails once it is lost or an operator has stopped the step. That failure cancels the running
     * statement. An operator's action does not interrupt batches, which stop by themselves between two statements.
     */
    private Uni<StepResult> renewUntilStopped() {
        Uni<Migration> renewal =
                delay(RENEW_EVERY).chain(claim::renew).onFailure(Problem.class).recoverWithItem(claim::migration);
        return Loops.repeatWhile(() -> renewal, now -> claim.step() == MigrationStep.RUN_BATCHES || claim.isWanted())
                .chain(() -> Uni.createFrom().failure(new StepStoppedException()));
    }

    private Uni<StepResult> attempt(TargetSession session) {
        Migration migration = claim.migration();
        DdlRunner ddl =
                new DdlRunner(session, migration.ddl(), migration.obstacles().attempts());
        return session.takeOver(migration.ddl().fingerprint(), Math.toIntExact(migration.id()))
                .chain(claim::renew)
                .invoke(claim::requireWanted)
                .chain(() -> perform(session, ddl))
                .onFailure(SqlErrorKind.LOCK::caused)
                .recoverWithUni(() -> {
                    metrics.countFailure(migration, SqlErrorKind.LOCK);
                    return ddl.explainLockWait().map(hold -> new StepResult.Blocked(hold, null));
                });
    }

    /** Steps that only remove something do not read the catalog, so they work even after the table has been dropped. */
    private Uni<StepResult> perform(TargetSession session, DdlRunner ddl) {
        Uni<StepContext> prepared = deferred(() -> StepContext.prepare(claim, session, metrics));
        Uni<StepContext> whenHealthy =
                prepared.call(context -> context.throttle().await());
        return switch (claim.step()) {
            case CHECK_VALUES -> whenHealthy.chain(context -> new RowCheck(context).run());
            case ADD_GUARD -> completed(whenHealthy.chain(context -> addGuard(context, ddl)));
            case BUILD_INDEX ->
                completed(whenHealthy
                        .chain(context -> ddl.buildIndex(context.keyset()))
                        .chain(claim::storeTotal));
            case RUN_BATCHES -> whenHealthy.chain(context -> runBatches(context, ddl));
            case PROVE -> whenHealthy.chain(context -> prove(context, ddl));
            case ADD_CONSTRAINT -> completed(prepared.chain(context -> ddl.addConstraint(context.keyset())));
            case VALIDATE_CONSTRAINT -> validate(ddl);
            case DROP_OLD_CONSTRAINT -> completed(prepared.chain(context -> ddl.dropOldConstraints(context.keyset())));
            case WITHDRAW_CONSTRAINT -> completed(ddl.withdrawConstraint());
            case DROP_INDEX -> completed(ddl.dropIndex());
            case DROP_GUARD -> completed(ddl.dropGuard());
        };
    }

    /**
     * Adding the guard waits for every earlier writer. So each row either lies within the bound, or passes the guard.
     */
    private Uni<Void> addGuard(StepContext context, DdlRunner ddl) {
        return ddl.addGuard(context.keyset()).chain(() -> when(isAhead(MigrationStep.RUN_BATCHES), context::startPass));
    }

    /**
     * A trigger can skip a row, and a write can get past the guard. So the batches are followed by a search for
     * remaining rows, unless the step {@code prove} is about to make that search anyway.
     */
    private Uni<StepResult> runBatches(StepContext context, DdlRunner ddl) {
        return new BatchRunner(context)
                .run()
                .chain(result -> result.equals(COMPLETED) && !isAhead(PROVE) ? prove(context, ddl) : just(result));
    }

    /**
     * The search proves nothing if the guard has been disabled, because a row could go wrong after the search has
     * passed it.
     */
    private Uni<StepResult> prove(StepContext context, DdlRunner ddl) {
        boolean expectsGuard = claim.migration().lifecycle().guarded();
        return ddl.isGuarded(context.keyset().table())
                .chain(guarded -> expectsGuard && !guarded ? just(GUARD_LOST) : new RemainingRowSearch(context).run());
    }

    private boolean isAhead(MigrationStep step) {
        return claim.migration().lifecycle().steps().contains(step);
    }

    /** The application cannot update a row that breaks the new constraint. So a failed validation is not retried. */
    private static Uni<StepResult> validate(DdlRunner ddl) {
        return completed(ddl.validateConstraint())
                .onFailure(SqlErrorKind.ERROR::caused)
                .recoverWithItem(failure -> StepResult.failedForGood(
                        "The constraint is withdrawn, because it could not be validated. " + failure.getMessage()));
    }

    private StepResult resultOf(Throwable failure) {
        if (failure instanceof StepStoppedException) {
            return new StepResult.Stopped();
        }
        Problem problem = Problem.of(failure);
        SqlErrorKind kind = problem.code().retryable() ? SqlErrorKind.UNAVAILABLE : SqlErrorKind.ERROR;
        if (problem instanceof TargetFailure target) {
            kind = target.kind();
            metrics.countFailure(claim.migration(), kind);
        }
        return kind.isOutage()
                ? new StepResult.Blocked(new HoldReason(EnumLabels.of(kind), problem.detail()), problem.detail())
                : new StepResult.Failed(problem.detail(), false);
    }

    private static Uni<StepResult> completed(Uni<?> step) {
        return step.replaceWith(COMPLETED);
    }
}
