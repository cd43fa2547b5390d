package dev.holdfast.feature.migrations.state;

import static dev.holdfast.feature.migrations.state.ConstraintState.DONE;
import static dev.holdfast.feature.migrations.state.MigrationState.ACTIVE;
import static dev.holdfast.feature.migrations.state.MigrationState.CANCELLED;
import static dev.holdfast.feature.migrations.state.MigrationState.FAILED;
import static dev.holdfast.feature.migrations.state.MigrationState.FINALIZED;
import static dev.holdfast.feature.migrations.state.MigrationState.FINALIZING;
import static dev.holdfast.feature.migrations.state.MigrationState.FINISHED;
import static dev.holdfast.feature.migrations.state.MigrationState.PAUSED;
import static dev.holdfast.feature.migrations.state.MigrationStep.ADD_CONSTRAINT;
import static dev.holdfast.feature.migrations.state.MigrationStep.ADD_GUARD;
import static dev.holdfast.feature.migrations.state.MigrationStep.BUILD_INDEX;
import static dev.holdfast.feature.migrations.state.MigrationStep.CHECK_VALUES;
import static dev.holdfast.feature.migrations.state.MigrationStep.DROP_GUARD;
import static dev.holdfast.feature.migrations.state.MigrationStep.DROP_INDEX;
import static dev.holdfast.feature.migrations.state.MigrationStep.DROP_OLD_CONSTRAINT;
import static dev.holdfast.feature.migrations.state.MigrationStep.PROVE;
import static dev.holdfast.feature.migrations.state.MigrationStep.RUN_BATCHES;
import static dev.holdfast.feature.migrations.state.MigrationStep.VALIDATE_CONSTRAINT;
import static dev.holdfast.feature.migrations.state.MigrationStep.WITHDRAW_CONSTRAINT;

import dev.holdfast.feature.migrations.rules.MigrationKind;
import dev.holdfast.platform.errors.ErrorCode;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A migration's state machine. Each transition is applied to the stored row under its lock, so an operator's action and
 * a worker's result cannot overwrite each other.
 *
 * @param steps what is left to do, in order
 * @param guarded whether the guard trigger is in place
 * @param passes how often the batches have started from the first key
 */
public record MigrationLifecycle(
        MigrationState state, List<MigrationStep> steps, boolean guarded, ConstraintState constraint, int passes) {
    public static final MigrationLifecycle NEW = new MigrationLifecycle(
            ACTIVE, List.of(ADD_GUARD, BUILD_INDEX, RUN_BATCHES), false, ConstraintState.NOT_STARTED, 1);

    /** The start of a migration in which a value may not fit, or a trigger or constraint may refuse a row. */
    public static final MigrationLifecycle NEW_WITH_CHECK = NEW.to(
            ACTIVE, Stream.concat(Stream.of(CHECK_VALUES), NEW.steps.stream()).toList());

    /** The step that a node should be working on. */
    Optional<MigrationStep> dueStep() {
        boolean stopped = state == PAUSED || state == FAILED;
        return stopped ? Optional.empty() : steps.stream().findFirst();
    }

    boolean isDue(MigrationStep step) {
        return dueStep().equals(Optional.of(step));
    }

    public boolean awaitsGuard() {
        return isDue(CHECK_VALUES) || isDue(ADD_GUARD);
    }

    public MigrationLifecycle pause() {
        require("paused", ACTIVE, FINALIZING);
        return to(PAUSED, steps);
    }

    public MigrationLifecycle resume() {
        require("resumed", PAUSED);
        return running();
    }

    public MigrationLifecycle retry() {
        require("retried", FAILED);
        return running();
    }

    public MigrationLifecycle cancel() {
        require("cancelled", ACTIVE, PAUSED, FAILED, FINISHED, FINALIZING);
        return to(CANCELLED, List.of(DROP_GUARD, DROP_INDEX));
    }

    /** This is also allowed after {@code tighten} has failed, in order to repair the rows that made it fail. */
    public MigrationLifecycle finalizeRows() {
        if (state == FINALIZED && constraint == ConstraintState.FAILED) {
            return to(FINALIZING, followedBy(BUILD_INDEX, PROVE));
        }
        require("finalized", ACTIVE, PAUSED, FINISHED, FINALIZING);
        return to(FINALIZING, followedBy(PROVE));
    }

    public MigrationLifecycle tighten(MigrationKind kind) {
        if (!kind.addsConstraint()) {
            throw ErrorCode.INVALID_STATE.because("A " + kind.label() + " migration has no constraint to tighten.");
        }
        require("tightened", FINALIZED);
        if (constraint == ConstraintState.RUNNING || constraint == DONE) {
            return this;
        }
        List<MigrationStep> next = followedBy(ADD_CONSTRAINT, VALIDATE_CONSTRAINT, DROP_OLD_CONSTRAINT, DROP_INDEX);
        return new MigrationLifecycle(state, next, guarded, ConstraintState.RUNNING, passes);
    }

    /**
     * The index stays until the migration is finalized, because the step {@code prove} needs it. A copy must keep its
     * guard until no batch can run again. Otherwise a batch could overwrite what the application has written to the new
     * column.
     */
    public MigrationLifecycle dropGuard(MigrationKind kind) {
        if (kind == MigrationKind.COPY_COLUMN) {
            require("left without its guard", FINALIZED);
        }
        require("left without its guard", FINISHED, FINALIZED);
        return to(state, state == FINALIZED ? followedBy(DROP_GUARD, DROP_INDEX) : followedBy(DROP_GUARD));
    }

    /** The state after the current step has succeeded. */
    MigrationLifecycle completed(MigrationKind kind) {
        List<MigrationStep> rest = steps.subList(1, steps.size());
        boolean tightened = constraint == ConstraintState.RUNNING && !rest.contains(DROP_OLD_CONSTRAINT);
        return switch (steps.get(0)) {
            case ADD_GUARD -> new MigrationLifecycle(state, rest, true, constraint, passes);
            case DROP_GUARD -> new MigrationLifecycle(state, rest, false, constraint, passes);
            case RUN_BATCHES -> to(state == ACTIVE ? FINISHED : state, rest);
            case PROVE -> to(FINALIZED, kind.addsConstraint() ? rest : List.of(DROP_INDEX));
            case WITHDRAW_CONSTRAINT -> new MigrationLifecycle(state, rest, guarded, ConstraintState.FAILED, passes);
            case DROP_INDEX -> new MigrationLifecycle(state, rest, guarded, tightened ? DONE : constraint, passes);
            case CHECK_VALUES, BUILD_INDEX, ADD_CONSTRAINT, VALIDATE_CONSTRAINT, DROP_OLD_CONSTRAINT -> to(state, rest);
        };
    }

    /** The state after a remaining row was found. The batches run once more, and the search is then repeated. */
    MigrationLifecycle anotherPass() {
        List<MigrationStep> next = steps.contains(PROVE) ? List.of(RUN_BATCHES, PROVE) : steps;
        return new MigrationLifecycle(state, next, guarded, constraint, passes + 1);
    }

    /**
     * The state after the current step has used its last attempt.
     *
     * <p>A step that removes something is never given up, because that would leave the object behind.
     *
     * <p>A finished migration has further steps when an upgrade of Holdfast renews its guard or index. If one of those
     * fails, the migration drops the renewal and stays finished. It cannot become failed, since its table may have
     * another migration by now.
     */
    MigrationLifecycle gaveUp() {
        boolean dropsGuard = steps.contains(DROP_GUARD);
        List<MigrationStep> withdrawal =
                dropsGuard ? List.of(WITHDRAW_CONSTRAINT, DROP_GUARD, DROP_INDEX) : List.of(WITHDRAW_CONSTRAINT);
        return switch (steps.get(0)) {
            case CHECK_VALUES, ADD_GUARD, BUILD_INDEX, RUN_BATCHES, PROVE ->
                state == FINISHED ? to(state, dropsGuard ? List.of(DROP_GUARD) : List.of()) : to(FAILED, steps);
            case ADD_CONSTRAINT, VALIDATE_CONSTRAINT -> to(state, withdrawal);
            case DROP_OLD_CONSTRAINT, WITHDRAW_CONSTRAINT, DROP_INDEX, DROP_GUARD -> this;
        };
    }

    private MigrationLifecycle running() {
        return to(steps.contains(PROVE) ? FINALIZING : ACTIVE, steps);
    }

    /** The steps that are left, followed by {@code more} unless they already end with those. */
    private List<MigrationStep> followedBy(MigrationStep... more) {
        List<MigrationStep> tail = List.of(more);
        boolean present = steps.size() >= tail.size()
                && steps.subList(steps.size() - tail.size(), steps.size()).equals(tail);
        return present ? steps : Stream.concat(steps.stream(), tail.stream()).toList();
    }

    private MigrationLifecycle to(MigrationState next, List<MigrationStep> left) {
        return new MigrationLifecycle(next, left, guarded, constraint, passes);
    }

    private void require(String verb, MigrationState... allowed) {
        if (!List.of(allowed).contains(state)) {
            String states = Stream.of(allowed).map(MigrationState::label).collect(Collectors.joining(" or "));
            throw ErrorCode.INVALID_STATE.because(
                    "This migration is %s, and can be %s only when it is %s.".formatted(state.label(), verb, states));
        }
    }
}
