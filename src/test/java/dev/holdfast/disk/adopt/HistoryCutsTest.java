package dev.holdfast.disk.adopt;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HistoryCutsTest {
    @Test
    void linesOfDifferentLengthsShareTheirFirstCuts() {
        assertThat(HistoryCuts.depths(2300)).containsExactly(2048, 2176, 2240, 2272, 2300);
        assertThat(HistoryCuts.depths(2200)).containsExactly(2048, 2176, 2200);
    }

    @Test
    void noSliceIsEmptyAndThereAreAtMostEight() {
        assertThat(HistoryCuts.depths(0)).isEmpty();
        assertThat(HistoryCuts.depths(1)).containsExactly(1);
        assertThat(HistoryCuts.depths(2048)).containsExactly(2048);
        assertThat(HistoryCuts.depths(Integer.MAX_VALUE)).hasSize(8).isSorted().endsWith(Integer.MAX_VALUE);
    }
}
