package dev.holdfast.feature.history.diff;

import java.time.Duration;
import java.util.BitSet;
import java.util.Optional;
import org.eclipse.jgit.diff.DiffAlgorithm;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.EditList;
import org.eclipse.jgit.diff.HistogramDiff;
import org.eclipse.jgit.diff.MyersDiff;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.diff.Sequence;
import org.eclipse.jgit.diff.SequenceComparator;

/**
 * Finds the lines that differ, by the steps that Git takes, so that the hunks nearly always come out as Git's. One instance serves
 * one diff.
 *
 * <ol>
 *   <li>Of the rest, pick the lines that are worth matching: the {@link MatchCandidates}.
 *   <li>Match the candidates by Myers's algorithm. If they are too many or too different, use the quicker histogram algorithm.
 *   <li>Have the {@link HunkSlider} move each run of changed lines to where it reads best.
 * </ol>
 *
 * Every known algorithm is quadratic on some input. So a file that runs out of time is shown as one large replacement, which is
 * correct but long.
 */
public final class LineDiff {
    private static final Duration TIME_PER_FILE = Duration.ofSeconds(2);
    private static final Duration TIME_PER_DIFF = Duration.ofSeconds(15);

    /** The limit on the lines that are given to Myers's algorithm, since the candidates take memory for each line. */
    private static final int MAX_MYERS_LINES = 200_000;

    /** Enough for some 3,000 changed candidates. A count, unlike a time, gives the same diff on every node. */
    private static final long MAX_MYERS_COMPARISONS = 10_000_000;

    /** The histogram algorithm falls back on Myers's only for stretches this short, which take a moment. */
    private static final int MAX_FALLBACK_LINES = 10_000;

    private final HistogramDiff histogram = new HistogramDiff();
    private long nanosLeft = TIME_PER_DIFF.toNanos();

    /** The numbers of the lines that only the old version has, and of those that only the new one has. */
    private record Changed(BitSet deleted, BitSet added) {}

    public LineDiff() {
        histogram.setFallbackAlgorithm(new DiffAlgorithm() {
            @Override
            public <S extends Sequence> EditList diffNonCommon(SequenceComparator<? super S> comparator, S a, S b) {
                return a.size() + b.size() <= MAX_FALLBACK_LINES
                        ? MyersDiff.INSTANCE.diffNonCommon(comparator, a, b)
                        : EditList.singleton(new Edit(0, a.size(), 0, b.size()));
            }
        });
    }

    public EditList between(RawText a, RawText b) {
        long start = System.nanoTime();
        Edit stretch = RawTextComparator.DEFAULT.reduceCommonStartEnd(a, b, new Edit(0, a.size(), 0, b.size()));
        try {
            return within(stretch, a, b, new TimedComparator(start + Math.min(nanosLeft, TIME_PER_FILE.toNanos())));
        } catch (TimedComparator.OutOfTime e) {
            return EditList.singleton(stretch);
        } finally {
            nanosLeft -= System.nanoTime() - start;
        }
    }

    private EditList within(Edit stretch, RawText a, RawText b, TimedComparator lines) {
        lines.requireTime();
        Changed changed = byMyers(stretch, a, b, lines).orElseGet(() -> byHistogram(a, b, lines));
        HunkSlider.slide(a, changed.deleted(), changed.added(), lines);
        HunkSlider.slide(b, changed.added(), changed.deleted(), lines);
        return edits(changed.deleted(), changed.added());
    }

    /** Empty if the stretch is too long or too different. */
    private static Optional<Changed> byMyers(Edit stretch, RawText a, RawText b, TimedComparator lines) {
        if (stretch.getLengthA() + stretch.getLengthB() > MAX_MYERS_LINES) {
            return Optional.empty();
        }
        MatchCandidates inA = new MatchCandidates(a, stretch.getBeginA(), stretch.getEndA(), b);
        MatchCandidates inB = new MatchCandidates(b, stretch.getBeginB(), stretch.getEndB(), a);
        Changed changed = new Changed(inA.excluded(), inB.excluded());
        try {
            // Between equally short diffs, JGit chooses as Git does more often if it is given the new version first.
            for (Edit edit : MyersDiff.INSTANCE.diffNonCommon(new CountedComparator(lines), inB, inA)) {
                edit.swap();
                inA.mark(edit.getBeginA(), edit.getEndA(), changed.deleted());
                inB.mark(edit.getBeginB(), edit.getEndB(), changed.added());
            }
            return Optional.of(changed);
        } catch (TooManyComparisons e) {
            return Optional.empty();
        }
    }

    private Changed byHistogram(RawText a, RawText b, TimedComparator lines) {
        Changed changed = new Changed(new BitSet(), new BitSet());
        for (Edit edit : histogram.diff(lines, a, b)) {
            changed.deleted().set(edit.getBeginA(), edit.getEndA());
            changed.added().set(edit.getBeginB(), edit.getEndB());
        }
        return changed;
    }

    /** The lines that are not marked are the same on both sides, in the same order. */
    private static EditList edits(BitSet deleted, BitSet added) {
        EditList edits = new EditList();
        for (int a = 0, b = 0; a < deleted.length() || b < added.length(); a++, b++) {
            if (deleted.get(a) || added.get(b)) {
                Edit edit = new Edit(a, deleted.nextClearBit(a), b, added.nextClearBit(b));
                edits.add(edit);
                a = edit.getEndA();
                b = edit.getEndB();
            }
        }
        return edits;
    }

    private static final class TooManyComparisons extends RuntimeException {}

    /** A comparator that stops Myers's algorithm at a limit. JGit compares only lines of equal hash, so every line hashes to 0. */
    private static final class CountedComparator extends SequenceComparator<MatchCandidates> {
        private final TimedComparator lines;
        private long comparisons;

        CountedComparator(TimedComparator lines) {
            this.lines = lines;
        }

        @Override
        public boolean equals(MatchCandidates a, int ai, MatchCandidates b, int bi) {
            if (++comparisons > MAX_MYERS_COMPARISONS) {
                throw new TooManyComparisons();
            }
            return a.hash(ai) == b.hash(bi) && lines.equals(a.text(), a.line(ai), b.text(), b.line(bi));
        }

        @Override
        public int hash(MatchCandidates candidates, int i) {
            return 0;
        }
    }
}
