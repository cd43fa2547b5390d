package dev.holdfast.feature.migrations;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.migrations.rules.Kind;
import dev.holdfast.platform.errors.Problem;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class LifecycleTest {
    private static final Kind KIND = Kind.SINGLE_SHARDING_KEY;

    private static final List<Function<Lifecycle, Lifecycle>> ACTIONS = List.of(
            Lifecycle::pause,
            Lifecycle::resume,
            Lifecycle::retry,
            Lifecycle::cancel,
            Lifecycle::finalizing,
            lifecycle -> lifecycle.dropGuard(KIND),
            lifecycle -> lifecycle.tighten(KIND));

    /** What the steps have done to the database. */
    private static final class Effects {
        boolean guard;
        boolean index;
        boolean proved;
        boolean constraint;
        boolean validated;

        void begin(Step step) {
            switch (step) {
                case ADD_GUARD -> guard = true;
                case BUILD_INDEX -> index = true;
                case RUN_BATCHES, PROVE ->
                    assertThat(index).as("an index for %s", step).isTrue();
                case ADD_CONSTRAINT -> {
                    assertThat(proved).as("a proof before the constraint").isTrue();
                    constraint = true;
                }
                case DROP_OLD_CONSTRAINT ->
                    assertThat(validated).as("a valid new constraint").isTrue();
                default -> {}
            }
        }

        void end(Step step) {
            switch (step) {
                case PROVE -> proved = true;
                case VALIDATE_CONSTRAINT -> validated = true;
                case WITHDRAW_CONSTRAINT -> constraint = false;
                case DROP_INDEX -> index = false;
                case DROP_GUARD -> guard = false;
                default -> {}
            }
        }
    }

    @Test
    void noOrderOfActionsAndOutcomesSkipsASafeguardOrLeavesSomethingBehind() {
        Random random = new Random(4);
        Set<Tightening> endings = new HashSet<>();
        for (int history = 0; history < 3000; history++) {
            Effects effects = new Effects();
            Lifecycle now = random.nextBoolean() ? Lifecycle.NEW : Lifecycle.NEW_WITH_CHECK;
            for (int event = 0; event < 60; event++) {
                now = random.nextInt(3) == 0 ? act(now, random) : work(now, effects, random);
                if (now.steps().isEmpty()) {
                    assertAtRest(now, effects);
                    endings.add(now.tightening());
                }
            }
        }
        assertThat(endings).containsExactlyInAnyOrder(Tightening.NOT_STARTED, Tightening.DONE, Tightening.FAILED);
    }

    @Test
    void aFinishedMigrationWhoseValuesDoNotFitKeepsItsOldGuard() {
        Lifecycle renewing = new Lifecycle(
                State.FINISHED,
                List.of(Step.CHECK_VALUES, Step.ADD_GUARD, Step.DROP_INDEX, Step.BUILD_INDEX),
                true,
                Tightening.NOT_STARTED,
                1);

        assertThat(renewing.gaveUp().state()).isEqualTo(State.FINISHED);
        assertThat(renewing.gaveUp().steps()).isEmpty();
    }

    @Test
    void aPausedFinalizeResumesAsOne() {
        assertThat(Lifecycle.NEW.finalizing().pause().resume().state()).isEqualTo(State.FINALIZING);
        assertThat(Lifecycle.NEW.pause().resume().state()).isEqualTo(State.ACTIVE);
    }

    private static void assertAtRest(Lifecycle now, Effects effects) {
        assertThat(now.guarded()).isEqualTo(effects.guard);
        assertThat(effects.constraint).isEqualTo(effects.validated).isEqualTo(now.tightening() == Tightening.DONE);
        if (now.state() == State.CANCELLED) {
            assertThat(effects.guard || effects.index).isFalse();
        }
    }

    private static Lifecycle act(Lifecycle now, Random random) {
        try {
            return ACTIONS.get(random.nextInt(ACTIONS.size())).apply(now);
        } catch (Problem refused) {
            return now;
        }
    }

    private static Lifecycle work(Lifecycle now, Effects effects, Random random) {
        Step step = now.due().orElse(null);
        if (step == null) {
            return now;
        }
        effects.begin(step);
        if (random.nextInt(5) == 0) {
            boolean rowRemains = step == Step.PROVE || (step == Step.RUN_BATCHES && random.nextBoolean());
            return rowRemains ? now.anotherPass() : now.gaveUp();
        }
        effects.end(step);
        return now.completed(KIND);
    }
}
