package dev.holdfast.feature.history.diff.lines;

import java.util.BitSet;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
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

    private final LineComparator comparator = new LineComparator();
    private final LineDiff myers = new LineDiff();
    private final Runnable checkLimit;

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
        return placedIn(region, between(a.slice(region.getBeginA(), region.getEndA()), b.slice(region.getBeginB(), region.getEndB())));
    }

    private static List<Edit> placedIn(Edit region, List<Edit> edits) {
        int a = region.getBeginA();
        int b = region.getBeginB();
        return edits.stream()
                .map(edit -> new Edit(a + edit.getBeginA(), a + edit.getEndA(), b + edit.getBeginB(), b + edit.getEndB()))
                .toList();
    }

    private static void require(boolean withinLimits) {
        if (!withinLimits) {
            throw new TooComplexException();
        }
    }

    /** JGit's search fails on texts that begin or end alike. So it sees each text between two extra lines that match nothing. */
    private static final class PaddedText extends Sequence {
        final TextLines text;

        PaddedText(TextLines text) {
            this.text = text;
        }

        @Override
        public int size() {
            return text.size() + 2;
        }

        boolean isPadding(int index) {
            return index == 0 || index > text.size();
        }

        /** Where a range begins or ends in the text itself. */
        int unpadded(int index) {
            return Math.max(0, Math.min(index - 1, text.size()));
        }
    }

    /** It also keeps the limits, because JGit's search calls nothing else of ours. */
    private final class LineComparator extends SequenceComparator<PaddedText> {
        private final long key = ThreadLocalRandom.current().nextLong() | 1;
        private long comparisons;

        @Override
        public boolean equals(PaddedText a, int inA, PaddedText b, int inB) {
            if (++comparisons % COMPARISONS_PER_CHECK == 0) {
                checkLimit.run();
                require(comparisons < MAX_COMPARISONS);
            }
            return !a.isPadding(inA) && !b.isPadding(inB) && a.text.matches(inA - 1, b.text, inB - 1);
        }

        @Override
        public int hash(PaddedText padded, int index) {
            return padded.isPadding(index) ? 0 : padded.text.hash(index - 1, key);
        }
    }

    /** The diff of two texts. It is also the fall-back of its own histogram search. */
    private final class Comparison extends LowLevelDiffAlgorithm {
        private final PaddedText a;
        private final PaddedText b;
        private final BitSet deleted = new BitSet();
        private final BitSet added = new BitSet();

        Comparison(TextLines a, TextLines b) {
            this.a = new PaddedText(a);
            this.b = new PaddedText(b);
        }

        EditList run() {
            HistogramDiff histogram = new HistogramDiff();
            histogram.setFallbackAlgorithm(this);
            histogram.diffNonCommon(comparator, a, b).forEach(edit -> mark(unpadded(edit)));
            require(HunkSlider.slide(null, a.text, deleted, added) && HunkSlider.slide(null, b.text, added, deleted));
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
            TextLines before = a.text.slice(region.getBeginA(), region.getEndA());
            TextLines after = b.text.slice(region.getBeginB(), region.getEndB());
            BitSet deletedHere = new BitSet();
            BitSet addedHere = new BitSet();
            require(myers.markChanges(before, after, deletedHere, addedHere));
            placedIn(region, LineDiff.edits(deletedHere, addedHere)).forEach(this::mark);
        }

        private Edit unpadded(Edit edit) {
            return new Edit(a.unpadded(edit.getBeginA()), a.unpadded(edit.getEndA()), b.unpadded(edit.getBeginB()), b.unpadded(edit.getEndB()));
        }

        private void mark(Edit edit) {
            deleted.set(edit.getBeginA(), edit.getEndA());
            added.set(edit.getBeginB(), edit.getEndB());
        }
    }
}
