package dev.holdfast.migrations;

import dev.holdfast.migrations.rules.Kind;
import dev.holdfast.problem.ErrorCode;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A migration's state machine. Every transition is applied to the row as it stands under its lock, so an operator's
 * action and a worker's result cannot overwrite each other.
 *
 * @param steps what is left to do, in order
 * @param passes how often the batches have started from the first key
 */
record Lifecycle(State state, List<Step> steps, boolean guarded, Tightening tightening, int passes) {
    static final Lifecycle NEW = new Lifecycle(
            State.ACTIVE,
            List.of(Step.ADD_GUARD, Step.BUILD_INDEX, Step.RUN_BATCHES),
            false,
            Tightening.NOT_STARTED,
            1);

    /** The start of a migration in which a value may not fit, or a trigger or constraint may refuse a row. */
    static final Lifecycle NEW_WITH_CHECK = NEW.to(
            State.ACTIVE,
            Stream.concat(Stream.of(Step.CHECK_VALUES), NEW.steps.stream()).toList());

    /** The step that a node should be working on. */
    Optional<Step> due() {
        return state == State.PAUSED || state == State.FAILED
                ? Optional.empty()
                : steps.stream().findFirst();
    }

    boolean wants(Step step) {
        return due().equals(Optional.of(step));
    }

    Lifecycle pause() {
        require("paused", State.ACTIVE, State.FINALIZING);
        return to(State.PAUSED, steps);
    }

    Lifecycle resume() {
        require("resumed", State.PAUSED);
        return running();
    }

    Lifecycle retry() {
        require("retried", State.FAILED);
        return running();
    }

    Lifecycle cancel() {
        require("cancelled", State.ACTIVE, State.PAUSED, State.FAILED, State.FINISHED, State.FINALIZING);
        return to(State.CANCELLED, List.of(Step.DROP_GUARD, Step.DROP_INDEX));
    }

    /** Also after a failed {@code tighten}, to repair the rows that made it fail. */
    Lifecycle finalizing() {
        if (state == State.FINALIZED && tightening == Tightening.FAILED) {
            return to(State.FINALIZING, then(Step.BUILD_INDEX, Step.PROVE));
        }
        require("finalized", State.ACTIVE, State.PAUSED, State.FINISHED, State.FINALIZING);
        return to(State.FINALIZING, then(Step.PROVE));
    }

    Lifecycle tighten(Kind kind) {
        if (!kind.tightens()) {
            throw ErrorCode.INVALID_STATE.because("A " + kind.label() + " migration has no constraint to tighten.");
        }
        require("tightened", State.FINALIZED);
        if (tightening == Tightening.RUNNING || tightening == Tightening.DONE) {
            return this;
        }
        List<Step> next =
                then(Step.ADD_CONSTRAINT, Step.VALIDATE_CONSTRAINT, Step.DROP_OLD_CONSTRAINT, Step.DROP_INDEX);
        return new Lifecycle(state, next, guarded, Tightening.RUNNING, passes);
    }

    /**
     * Before {@code finalize}, the proof still needs the index. A copy keeps its guard until no batch can run again,
     * since one would overwrite what the application has written to the new column.
     */
    Lifecycle dropGuard(Kind kind) {
        if (kind == Kind.COPY_COLUMN) {
            require("left without its guard", State.FINALIZED);
        }
        require("left without its guard", State.FINISHED, State.FINALIZED);
        return to(state, state == State.FINALIZED ? then(Step.DROP_GUARD, Step.DROP_INDEX) : then(Step.DROP_GUARD));
    }

    /** The first step succeeded. */
    Lifecycle completed(Kind kind) {
        List<Step> rest = steps.subList(1, steps.size());
        return switch (steps.get(0)) {
            case ADD_GUARD -> new Lifecycle(state, rest, true, tightening, passes);
            case DROP_GUARD -> new Lifecycle(state, rest, false, tightening, passes);
            case RUN_BATCHES -> to(state == State.ACTIVE ? State.FINISHED : state, rest);
            case PROVE -> to(State.FINALIZED, kind.tightens() ? rest : List.of(Step.DROP_INDEX));
            case WITHDRAW_CONSTRAINT -> new Lifecycle(state, rest, guarded, Tightening.FAILED, passes);
            case DROP_INDEX ->
                new Lifecycle(state, rest, guarded, endsTightening(rest) ? Tightening.DONE : tightening, passes);
            case CHECK_VALUES, BUILD_INDEX, ADD_CONSTRAINT, VALIDATE_CONSTRAINT, DROP_OLD_CONSTRAINT -> to(state, rest);
        };
    }

    /** The proof found a row, so the batches run once more before it is tried again. */
    Lifecycle anotherPass() {
        List<Step> next = steps.contains(Step.PROVE) ? List.of(Step.RUN_BATCHES, Step.PROVE) : steps;
        return new Lifecycle(state, next, guarded, tightening, passes + 1);
    }

    /**
     * The first step has no attempts left. Removals are never given up, since they leave something behind. A finished
     * migration, whose guard or index an upgrade renews, gives up the whole renewal and stays finished: its table may have another by now.
     */
    Lifecycle gaveUp() {
        return switch (steps.get(0)) {
            case CHECK_VALUES, ADD_GUARD, BUILD_INDEX, RUN_BATCHES, PROVE ->
                state == State.FINISHED
                        ? to(
                                state,
                                steps.stream().filter(Step.DROP_GUARD::equals).toList())
                        : to(State.FAILED, steps);
            case ADD_CONSTRAINT, VALIDATE_CONSTRAINT ->
                to(
                        state,
                        steps.contains(Step.DROP_GUARD)
                                ? List.of(Step.WITHDRAW_CONSTRAINT, Step.DROP_GUARD, Step.DROP_INDEX)
                                : List.of(Step.WITHDRAW_CONSTRAINT));
            case DROP_OLD_CONSTRAINT, WITHDRAW_CONSTRAINT, DROP_INDEX, DROP_GUARD -> this;
        };
    }

    private boolean endsTightening(List<Step> rest) {
        return tightening == Tightening.RUNNING && !rest.contains(Step.DROP_OLD_CONSTRAINT);
    }

    private Lifecycle running() {
        return to(steps.contains(Step.PROVE) ? State.FINALIZING : State.ACTIVE, steps);
    }

    /** The steps, followed by these unless they already end so. */
    private List<Step> then(Step... more) {
        List<Step> tail = List.of(more);
        boolean present = steps.size() >= tail.size()
                && steps.subList(steps.size() - tail.size(), steps.size()).equals(tail);
        return present ? steps : Stream.concat(steps.stream(), tail.stream()).toList();
    }

    private Lifecycle to(State next, List<Step> left) {
        return new Lifecycle(next, left, guarded, tightening, passes);
    }

    private void require(String verb, State... allowed) {
        if (!List.of(allowed).contains(state)) {
            throw ErrorCode.INVALID_STATE.because("This migration is %s, and can be %s only when it is %s."
                    .formatted(
                            state.label(),
                            verb,
                            Stream.of(allowed).map(State::label).collect(Collectors.joining(" or "))));
        }
    }
}
