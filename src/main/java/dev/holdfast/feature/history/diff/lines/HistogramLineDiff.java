package dev.holdfast.feature.history.diff.lines;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.EditList;
import org.eclipse.jgit.diff.HashedSequence;
import org.eclipse.jgit.diff.HashedSequenceComparator;
import org.eclipse.jgit.diff.HistogramDiff;
import org.eclipse.jgit.diff.LowLevelDiffAlgorithm;
import org.eclipse.jgit.diff.Sequence;
import org.eclipse.jgit.diff.SequenceComparator;

/**
 * The diff that {@code git merge} works with. One instance serves one file. Not thread-safe.
 *
 * <p>The search is JGit's {@link HistogramDiff}, which is the same as Git's. What JGit does around it gives other edits than Git, and so
 * other merges. It is replaced:
 *
 * <ul>
 *   <li>The lines that are equal at the start and at the end are not set aside, because they count towards how rare a line is.
 *   <li>A region whose common lines are all frequent goes to {@link LineDiff}, not to JGit's {@code MyersDiff}.
 *   <li>The {@link HunkSlider} places the edits.
 * </ul>
 */
public final class HistogramLineDiff {
    /** The search is quadratic in a long file that changes every few lines. This many comparisons take some seconds. */
    private static final long MAX_COMPARISONS = 1L << 28;

    private static final int COMPARISONS_PER_CHECK = 256;

    private final LineDiff myers = new LineDiff();
    private final Runnable checkLimit;
    private long comparisons;

    /** The texts would take too much work, so Git's diff of them is not known. */
    public static final class TooComplexException extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** {@code checkLimit} is run often, and may throw to stop the work. */
    public HistogramLineDiff(Runnable checkLimit) {
        this.checkLimit = checkLimit;
    }

    /** Gives exactly Git's edits, or throws {@link TooComplexException}. */
    public EditList between(TextLines a, TextLines b) {
        return new Comparison(a, b).run();
    }

    /** The edits within a region, whose two sides are compared as if they were whole files. The lines count as in the whole texts. */
    public List<Edit> between(TextLines a, TextLines b, Edit region) {
        return placedIn(
                region,
                between(a.slice(region.getBeginA(), region.getEndA()), b.slice(region.getBeginB(), region.getEndB())));
    }

    private static List<Edit> placedIn(Edit region, List<Edit> edits) {
        int a = region.getBeginA();
        int b = region.getBeginB();
        return edits.stream()
                .map(edit ->
                        new Edit(a + edit.getBeginA(), a + edit.getEndA(), b + edit.getBeginB(), b + edit.getEndB()))
                .toList();
    }

    private static void require(boolean withinLimits) {
        if (!withinLimits) {
            throw new TooComplexException();
        }
    }

    /** JGit's search fails on texts that begin or end alike. So it sees each text between two extra lines that the other lacks. */
    private static final class PaddedSymbols extends Sequence {
        final int[] symbols;

        PaddedSymbols(int[] unpadded, int padding) {
            this.symbols = new int[unpadded.length + 2];
            Arrays.fill(symbols, padding);
            System.arraycopy(unpadded, 0, symbols, 1, unpadded.length);
        }

        @Override
        public int size() {
            return symbols.length;
        }
    }

    /** It also keeps the limits, because JGit's search calls nothing else of ours. */
    private final class SymbolComparator extends SequenceComparator<PaddedSymbols> {
        private final LineSymbols lines;

        SymbolComparator(LineSymbols lines) {
            this.lines = lines;
        }

        @Override
        public boolean equals(PaddedSymbols a, int inA, PaddedSymbols b, int inB) {
            if (++comparisons % COMPARISONS_PER_CHECK == 0) {
                checkLimit.run();
                require(comparisons < MAX_COMPARISONS);
            }
            return a.symbols[inA] == b.symbols[inB];
        }

        /** JGit falls back if many hashes collide, and Git's edits would be lost. Nobody can bring that about with random hashes. */
        @Override
        public int hash(PaddedSymbols text, int index) {
            int symbol = text.symbols[index];
            return symbol < 0 ? symbol : lines.hash(symbol);
        }
    }

    /** The diff of two texts. It is also the fall-back of its own histogram search. */
    private final class Comparison extends LowLevelDiffAlgorithm {
        private final TextLines a;
        private final TextLines b;
        private final BitSet deleted = new BitSet();
        private final BitSet added = new BitSet();

        Comparison(TextLines a, TextLines b) {
            this.a = a;
            this.b = b;
        }

        EditList run() {
            HistogramDiff histogram = new HistogramDiff();
            histogram.setFallbackAlgorithm(this);
            LineSymbols lines = new LineSymbols(a, b, new Edit(0, a.size(), 0, b.size()));
            PaddedSymbols inA = new PaddedSymbols(lines.inA.symbols, -1);
            PaddedSymbols inB = new PaddedSymbols(lines.inB.symbols, -2);
            histogram.diffNonCommon(new SymbolComparator(lines), inA, inB).forEach(edit -> mark(unpadded(edit)));
            require(HunkSlider.slide(null, a, deleted, added) && HunkSlider.slide(null, b, added, deleted));
            return LineDiff.edits(deleted, added);
        }

        /** The fall-back. As in Git, the two sides of the region are compared as if they were whole files. */
        @Override
        public <S extends Sequence> void diffNonCommon(
                EditList unusedEdits,
                HashedSequenceComparator<S> unusedComparator,
                HashedSequence<S> unusedA,
                HashedSequence<S> unusedB,
                Edit paddedRegion) {
            checkLimit.run();
            Edit region = unpadded(paddedRegion);
            TextLines before = a.slice(region.getBeginA(), region.getEndA());
            TextLines after = b.slice(region.getBeginB(), region.getEndB());
            BitSet deletedHere = new BitSet();
            BitSet addedHere = new BitSet();
            require(myers.markChanges(before, after, deletedHere, addedHere));
            placedIn(region, LineDiff.edits(deletedHere, addedHere)).forEach(this::mark);
        }

        private Edit unpadded(Edit edit) {
            return new Edit(
                    unpadded(edit.getBeginA(), a),
                    unpadded(edit.getEndA(), a),
                    unpadded(edit.getBeginB(), b),
                    unpadded(edit.getEndB(), b));
        }

        private static int unpadded(int index, TextLines text) {
            return Math.max(0, Math.min(index - 1, text.size()));
        }

        private void mark(Edit edit) {
            deleted.set(edit.getBeginA(), edit.getEndA());
            added.set(edit.getBeginB(), edit.getEndB());
        }
    }
}
