package dev.holdfast.browse;

import java.time.Duration;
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
 * Finds the lines that differ, in bounded time. Every known method is quadratic on some input, so a file that uses up
 * its time is told as one replacement, which is correct but not brief. One instance serves one diff.
 */
final class LineDiff {
    private static final Duration TIME_PER_FILE = Duration.ofSeconds(2);
    private static final Duration TIME_PER_DIFF = Duration.ofSeconds(15);

    /** Myers's method cannot be stopped, so it gets only stretches that it finishes in a moment. */
    private static final int MAX_MYERS_LINES = 10_000;

    private final HistogramDiff histogram = new HistogramDiff();
    private long nanosLeft = TIME_PER_DIFF.toNanos();

    LineDiff() {
        histogram.setFallbackAlgorithm(new DiffAlgorithm() {
            @Override
            public <S extends Sequence> EditList diffNonCommon(SequenceComparator<? super S> comparator, S a, S b) {
                return a.size() + b.size() <= MAX_MYERS_LINES
                        ? MyersDiff.INSTANCE.diffNonCommon(comparator, a, b)
                        : EditList.singleton(new Edit(0, a.size(), 0, b.size()));
            }
        });
    }

    EditList between(RawText a, RawText b) {
        long start = System.nanoTime();
        try {
            return histogram.diff(new Timed(start + Math.min(nanosLeft, TIME_PER_FILE.toNanos())), a, b);
        } catch (OutOfTime e) {
            return EditList.singleton(
                    RawTextComparator.DEFAULT.reduceCommonStartEnd(a, b, new Edit(0, a.size(), 0, b.size())));
        } finally {
            nanosLeft -= System.nanoTime() - start;
        }
    }

    private static final class OutOfTime extends RuntimeException {}

    private static final class Timed extends SequenceComparator<RawText> {
        private static final int CALLS_PER_LOOK = 64;

        private final long deadline;
        private int calls;

        Timed(long deadline) {
            this.deadline = deadline;
        }

        @Override
        public boolean equals(RawText a, int ai, RawText b, int bi) {
            if (calls++ % CALLS_PER_LOOK == 0 && System.nanoTime() - deadline > 0) {
                throw new OutOfTime();
            }
            return RawTextComparator.DEFAULT.equals(a, ai, b, bi);
        }

        @Override
        public int hash(RawText text, int line) {
            return RawTextComparator.DEFAULT.hash(text, line);
        }

        @Override
        public Edit reduceCommonStartEnd(RawText a, RawText b, Edit edit) {
            return RawTextComparator.DEFAULT.reduceCommonStartEnd(a, b, edit);
        }
    }
}
