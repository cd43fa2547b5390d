package dev.holdfast.feature.merging.lines;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.feature.merging.lines.ContentMerge.Markers;
import dev.holdfast.feature.merging.lines.ContentMerge.Result;
import dev.holdfast.platform.limits.MemoryBudget;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.merge.MergeAlgorithm;
import org.junit.jupiter.api.Test;

/** For a long run, set {@code -Dlines.seeds=50000}. */
class ContentMergeTest {
    private static final int SEEDS = Integer.getInteger("lines.seeds", 1500);
    private static final int TEXTS_PER_CALL = 2000;
    private static final Markers MARKERS = new Markers("ours", "theirs", 7);

    private final MemoryBudget budget = new MemoryBudget(1 << 30);

    @Test
    void randomTextsMergeAsInGit() {
        for (int first = 0; first < SEEDS; first += TEXTS_PER_CALL) {
            requireAsInGit(IntStream.range(first, Math.min(SEEDS, first + TEXTS_PER_CALL))
                    .mapToObj(Versions::random)
                    .toList());
        }
    }

    @Test
    void soDoTheEdgeCases() {
        requireAsInGit(List.of(
                // Adjacent changes, the same change, and nothing but empty or unfinished lines.
                new Versions("a\nb\n", "A\nb\n", "a\nB\n"),
                new Versions("a\nb\nc\nd\ne\n", "A\nb\nC\nd\ne\n", "a\nb\nC\nd\nE\n"),
                new Versions("", "a", "b"),
                new Versions("a\n", "", "b\n"),
                new Versions("a\nb\nc", "A\nb\nc", "a\nb\nc\n"),
                new Versions("a\r\n", "b", ""),
                new Versions("a\r\nb\r\n", "a\r\nc", "a\r\nd\r\n"),
                // The same edit does not keep two conflicts apart, but one side's edit does.
                new Versions("a\nb\nc\nd\ne\n", "1\nb\nC\nd\n2\n", "3\nb\nC\nd\n4\n"),
                new Versions("a\nb\nc\nd\ne\n", "1\nb\nC\nd\n2\n", "3\nb\nc\nd\n4\n"),
                // Only frequent lines, and so many edits that Myers's search gives up.
                new Versions(digits(1, 2000), digits(2, 1800), digits(3, 2200))));
    }

    @Test
    void jgitAloneFindsConflictsWhereGitHasNoneAndMissesOthers() {
        List<Versions> texts = List.of(
                new Versions("a\nb\nb\nc\n", "a\nb\nc\n", "a\na\nb\nc\n"),
                new Versions("a\na\na\nb\n", "a\na\na\n", "a\nb\na\nb\n"));
        List<Boolean> ofJgit = texts.stream()
                .map(text -> !new MergeAlgorithm()
                        .merge(RawTextComparator.DEFAULT, raw(text.base()), raw(text.ours()), raw(text.theirs()))
                        .containsConflicts())
                .toList();

        assertThat(ofJgit).containsExactly(false, true);
        assertThat(requireAsInGit(texts)).extracting(StockMerge::clean).containsExactly(true, false);
    }

    @Test
    void markersHaveTheGivenSizeAndLabels() {
        Result result = merge(new Versions("a\n", "b\n", "c\n"), new Markers("one:x", "two:y", 9), () -> {});

        assertThat(result.content())
                .asString(ISO_8859_1)
                .isEqualTo("<<<<<<<<< one:x\nb\n=========\nc\n>>>>>>>>> two:y\n");
    }

    @Test
    void aTextWithTooManyLinesIsOneConflict() {
        String blanks = "\n".repeat(ContentMerge.MAX_LINES);

        requireOneConflict(new Versions(blanks, "a\n" + blanks, blanks + "b\n"), MARKERS);
    }

    @Test
    void soIsATextWhereGitTakesOtherShortcuts() {
        String base = digits(1, 40_000);

        requireOneConflict(new Versions(base, digits(2, 1000) + base + digits(3, 1000), base + "a\n"), MARKERS);
    }

    @Test
    void soIsATextWhoseMarkersWouldBeHuge() {
        IntFunction<String> sides = side -> lines(1000, line -> line % 5 == 0 ? side + "." + line : "" + line);
        Markers markers = new Markers("x".repeat(1 << 20), "theirs", 7);

        requireOneConflict(new Versions(sides.apply(0), sides.apply(1), sides.apply(2)), markers);
    }

    @Test
    void aLongMergeCanBeStoppedAndGivesItsMemoryBack() {
        String base = lines(100_000, line -> "" + line);
        Versions text = new Versions(base, base.replace("0\n", "x\n"), base.replace("5\n", "y\n"));
        Runnable stop = () -> {
            assertThat(budget.claimed()).isGreaterThan(base.length());
            throw new CancellationException();
        };

        assertThatThrownBy(() -> merge(text, MARKERS, stop)).isInstanceOf(CancellationException.class);
        assertThat(budget.claimed()).isZero();
    }

    private List<StockMerge> requireAsInGit(List<Versions> texts) {
        List<StockMerge> expected = StockMerge.ofAll(texts);
        for (int i = 0; i < texts.size(); i++) {
            Result result = merge(texts.get(i), MARKERS, () -> {});
            assertThat(StockMerge.of(result.content(), result.clean()))
                    .as("%s", texts.get(i))
                    .isEqualTo(expected.get(i));
        }
        return expected;
    }

    private void requireOneConflict(Versions text, Markers markers) {
        Result result = merge(text, markers, () -> {});
        String expected =
                "<<<<<<< %s\n%s=======\n%s>>>>>>> theirs\n".formatted(markers.oursLabel(), text.ours(), text.theirs());

        assertThat(result.clean()).isFalse();
        assertThat(result.content()).isEqualTo(bytes(expected));
        assertThat(budget.claimed()).isZero();
    }

    private Result merge(Versions text, Markers markers, Runnable checkLimit) {
        return ContentMerge.of(
                budget.claim(), checkLimit, bytes(text.base()), bytes(text.ours()), bytes(text.theirs()), markers);
    }

    private static String digits(int seed, int count) {
        Random random = new Random(seed);
        return lines(count, line -> "" + random.nextInt(10));
    }

    private static String lines(int count, IntFunction<String> line) {
        return IntStream.range(0, count).mapToObj(line).collect(Collectors.joining("\n", "", "\n"));
    }

    private static RawText raw(String text) {
        return new RawText(bytes(text));
    }

    private static byte[] bytes(String text) {
        return text.getBytes(ISO_8859_1);
    }
}
