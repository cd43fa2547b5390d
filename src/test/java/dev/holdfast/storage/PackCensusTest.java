package dev.holdfast.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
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

        assertThat(census().need()).isEqualTo(PackCensus.Need.NOTHING);
    }

    @Test
    void manySmallPacksAreMergedWithoutTheLargeOnes() {
        List<Path> small = add(33, 1000, false);
        add(1, 10 * MIB, false);
        add(1, 100 * MIB, true);

        assertThat(census().need()).isEqualTo(PackCensus.Need.MERGE);
        assertThat(census().toMerge()).containsExactlyInAnyOrderElementsOf(small);
    }

    @ParameterizedTest
    @CsvSource({"0, 3, NOTHING", "0, 4, REPACK", "100, 50, NOTHING", "100, 51, REPACK"})
    void aRepackIsDueWhenMuchLiesOutsideTheBitmaps(long indexed, long rest, PackCensus.Need need) {
        add(1, indexed * MIB, true);
        add(1, rest * MIB, false);

        assertThat(census().need()).isEqualTo(need);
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

    private List<Path> add(int count, long bytes, boolean bitmap) {
        List<Path> added = Stream.generate(() -> PackFiles.newName(Path.of("pack")))
                .limit(count)
                .toList();
        added.forEach(pack -> packs.add(new PackCensus.Entry(pack, bytes, bitmap)));
        return added;
    }

    private PackCensus census() {
        return new PackCensus(packs);
    }
}
