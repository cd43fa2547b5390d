package dev.holdfast.feature.adoption;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AdoptionPlanTest {
    private static final Map<String, Set<String>> LENDERS = Map.of(
            "middle", Set.of("first", "@pools/p"),
            "outer", Set.of("middle", "first", "@pools/p"),
            "@pools/q", Set.of("first"));

    private final AdoptionPlan plan = new AdoptionPlan(
            List.of("@pools/p", "@pools/q", "first", "middle", "outer", "x/@pools/r"),
            directory -> LENDERS.getOrDefault(directory, Set.of()));

    @Test
    void borrowersComeBeforeTheirLendersAndPoolsAreLeftOut() {
        assertThat(plan.order()).containsExactly("outer", "middle", "first");
    }

    @Test
    void thePoolsFollowEachOtherAndABorrowerFromTwoPrecedesBoth() {
        Map<String, Set<String>> lenders = Map.of(
                "a", Set.of("@pools/p"),
                "b", Set.of("lender"),
                "d", Set.of("@pools/p"),
                "e", Set.of("lender"),
                "f", Set.of("a", "@pools/p", "lender"));

        AdoptionPlan ofPools = new AdoptionPlan(
                List.of("a", "b", "c", "d", "e", "f", "lender"),
                directory -> lenders.getOrDefault(directory, Set.of()));

        assertThat(ofPools.order()).containsExactly("f", "a", "d", "c", "b", "e", "lender");
    }

    @Test
    void aLenderIsRefusedUntilItsLastBorrowerIsAdopted() {
        plan.markAdopted("middle");
        assertThatThrownBy(() -> plan.requireNoBorrower("first")).hasMessageContaining("lends objects to outer");

        plan.markAdopted("outer");
        plan.requireNoBorrower("first");
    }
}
