package dev.holdfast.damage.seeded;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class DamageCaseTest {
    @Test
    void aShortRunHasEveryKindInEveryWayAndEveryOperation() {
        List<DamageCase> cases = DamageCase.deal(7, 32);
        assertThat(cases).map(dealt -> List.of(dealt.kind(), dealt.way())).doesNotHaveDuplicates();
        assertThat(cases).map(DamageCase::first).contains(DamageCase.Operation.values());
    }

    @Test
    void aLongRunHasEveryCombinationBeforeItRepeatsOne() {
        assertThat(DamageCase.deal(7, 8 * 4 * 2 * 11 * 2))
                .map(dealt -> List.of(dealt.kind(), dealt.way(), dealt.when(), dealt.first(), dealt.replicated()))
                .doesNotHaveDuplicates();
    }
}
