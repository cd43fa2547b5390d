package dev.holdfast.feature.migrations.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.migrations.rules.MigrationKind;
import dev.holdfast.platform.errors.Problem;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class MigrationLifecycleTest {
    private static final MigrationKind KIND = MigrationKind.SINGLE_SHARDING_KEY;

    private static final List<Function<MigrationLifecycle, MigrationLifecycle>> ACTIONS = List.of(
            MigrationLifecycle::pause,
            MigrationLifecycle::resume,
            MigrationLifecycle::retry,
            MigrationLifecycle::cancel,
            MigrationLifecycle::finalizeRows,
            lifecycle -> lifecycle.dropGuard(KIND),
            lifecycle -> lifecycle.tighten(KIND));

    /** What the steps have done to the database. */
    private static final class Effects {
        boolean guard;
        boolean index;
        boolean proved;
        boolean constraint;
        boolean validated;

        void begin(MigrationStep step) {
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

        void end(MigrationStep step) {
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
        Set<ConstraintState> endings = new HashSet<>();
        for (int history = 0; history < 3000; history++) {
            Effects effects = new Effects();
            MigrationLifecycle now = random.nextBoolean() ? MigrationLifecycle.NEW : MigrationLifecycle.NEW_WITH_CHECK;
            for (int event = 0; event < 60; event++) {
                now = random.nextInt(3) == 0 ? act(now, random) : work(now, effects, random);
                if (now.steps().isEmpty()) {
                    assertAtRest(now, effects);
                    endings.add(now.constraint());
                }
            }
        }
        assertThat(endings)
                .containsExactlyInAnyOrder(ConstraintState.NOT_STARTED, ConstraintState.DONE, ConstraintState.FAILED);
    }

    @Test
    void aFinishedMigrationWhoseValuesDoNotFitKeepsItsOldGuard() {
        MigrationLifecycle renewing = new MigrationLifecycle(
                MigrationState.FINISHED,
                List.of(
                        MigrationStep.CHECK_VALUES,
                        MigrationStep.ADD_GUARD,
                        MigrationStep.DROP_INDEX,
                        MigrationStep.BUILD_INDEX),
                true,
                ConstraintState.NOT_STARTED,
                1);

        assertThat(renewing.gaveUp().state()).isEqualTo(MigrationState.FINISHED);
        assertThat(renewing.gaveUp().steps()).isEmpty();
    }

    @Test
    void aPausedFinalizeResumesAsOne() {
        assertThat(MigrationLifecycle.NEW.finalizeRows().pause().resume().state())
                .isEqualTo(MigrationState.FINALIZING);
        assertThat(MigrationLifecycle.NEW.pause().resume().state()).isEqualTo(MigrationState.ACTIVE);
    }

    private static void assertAtRest(MigrationLifecycle now, Effects effects) {
        assertThat(now.guarded()).isEqualTo(effects.guard);
        assertThat(effects.constraint).isEqualTo(effects.validated).isEqualTo(now.constraint() == ConstraintState.DONE);
        if (now.state() == MigrationState.CANCELLED) {
            assertThat(effects.guard || effects.index).isFalse();
        }
    }

    private static MigrationLifecycle act(MigrationLifecycle now, Random random) {
        try {
            return ACTIONS.get(random.nextInt(ACTIONS.size())).apply(now);
        } catch (Problem refused) {
            return now;
        }
    }

    private static MigrationLifecycle work(MigrationLifecycle now, Effects effects, Random random) {
        MigrationStep step = now.dueStep().orElse(null);
        if (step == null) {
            return now;
        }
        effects.begin(step);
        if (random.nextInt(5) == 0) {
            boolean rowRemains =
                    step == MigrationStep.PROVE || (step == MigrationStep.RUN_BATCHES && random.nextBoolean());
            return rowRemains ? now.anotherPass() : now.gaveUp();
        }
        effects.end(step);
        return now.completed(KIND);
    }
}
