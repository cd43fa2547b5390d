package dev.holdfast.feature.history.diff;

import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.diff.SequenceComparator;

/** A comparator of lines that throws {@link OutOfTime} after a deadline, to stop the algorithm that uses it. Not thread-safe. */
final class TimedComparator extends SequenceComparator<RawText> {
    private static final int CALLS_PER_CLOCK_READ = 64;

    private final long deadline;
    private int calls;

    static final class OutOfTime extends RuntimeException {}

    /** The deadline is a value of {@link System#nanoTime}. */
    TimedComparator(long deadline) {
        this.deadline = deadline;
    }

    void requireTime() {
        if (calls++ % CALLS_PER_CLOCK_READ == 0 && System.nanoTime() - deadline > 0) {
            throw new OutOfTime();
        }
    }

    @Override
    public boolean equals(RawText a, int ai, RawText b, int bi) {
        requireTime();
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
