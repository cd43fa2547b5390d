package dev.holdfast.platform.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import org.junit.jupiter.api.Test;

class MemoryClaimTest {
    private static final int MIB = 1 << 20;

    private final MemoryBudget budget = new MemoryBudget(10 * MIB);

    @Test
    void whatOthersHoldIsRefusedForNowAndWhatCouldNeverFitForGood() {
        MemoryClaim others = budget.claim();
        others.take(8 * MIB);
        MemoryClaim claim = budget.claim();

        assertThatThrownBy(() -> claim.take(3 * MIB)).matches(Problem.is(ErrorCode.RESOURCE_EXHAUSTED));
        assertThatThrownBy(() -> claim.take(11 * MIB)).matches(Problem.is(ErrorCode.TOO_LARGE));
        others.close();
        claim.take(3 * MIB);

        assertThat(budget.claimed()).isEqualTo(3 * MIB);
    }

    @Test
    void aSmallClaimPassesWhenAllIsTaken() {
        budget.claim().take(10 * MIB);

        assertThat(budget.claim().tryTake(60_000)).isTrue();
        assertThat(budget.claim().tryTake(70_000)).isFalse();
    }

    @Test
    void workThatGoesOnAfterItsClaimWasClosedLeaksNothing() {
        MemoryClaim claim = budget.claim();
        claim.take(MIB);
        claim.close();
        claim.take(MIB);
        claim.giveBack(5 * MIB);

        assertThat(budget.claimed()).isZero();
    }
}
