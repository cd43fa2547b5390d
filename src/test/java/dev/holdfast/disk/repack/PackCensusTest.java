package dev.holdfast.disk.repack;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PackCensusTest {
    private static final long MIB = 1 << 20;

    private final List<PackCensus.Entry> packs = new ArrayList<>();

    @Test
    void aFewSmallPacksNeedNothing() {
        add(32, 1000, false);

        assertThat(census().needsMerge()).isFalse();
        assertThat(census().needsRepack()).isFalse();
    }

    @Test
    void manySmallPacksAreMergedWithoutTheLargeOnes() {
        List<String> small = add(33, 1000, false);
        add(1, 10 * MIB, false);
        add(1, 100 * MIB, true);

        assertThat(census().needsMerge()).isTrue();
        assertThat(census().toMerge()).containsExactlyInAnyOrderElementsOf(small);
    }

    @ParameterizedTest
    @CsvSource({"0, 3, false", "0, 4, true", "100, 50, false", "100, 51, true"})
    void aRepackIsDueWhenMuchHasComeInSinceTheLast(long settled, long incoming, boolean due) {
        add(1, settled * MIB, true);
        add(1, incoming * MIB, false);

        assertThat(census().needsRepack()).isEqualTo(due);
    }

    @Test
    void aMergeLeavesFewPacksWhateverTheirSizes() {
        Random random = new Random(3);
        for (int round = 0; round < 200; round++) {
            packs.clear();
            random.ints(33 + random.nextInt(30), 0, 40).forEach(bits -> add(1, 1L << bits, false));

            assertThat(packs.size() - census().toMerge().size()).isLessThan(8);
        }
    }

    private List<String> add(int count, long bytes, boolean settled) {
        List<String> added =
                Stream.generate(() -> UUID.randomUUID().toString()).limit(count).toList();
        added.forEach(pack -> packs.add(new PackCensus.Entry(pack, bytes, settled)));
        return added;
    }

    private PackCensus census() {
        return new PackCensus(packs, false);
    }
}
