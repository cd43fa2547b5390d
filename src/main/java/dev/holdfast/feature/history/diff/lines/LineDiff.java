package dev.holdfast.feature.history.diff.lines;

import java.util.Arrays;
import java.util.BitSet;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.EditList;

/**
 * Finds the lines that differ, by the steps that Git takes. One instance serves one read. Not thread-safe.
 *
 * <ol>
 *   <li>Set aside the lines that are equal at the start and at the end. The rest is the stretch.
 *   <li>Turn the stretch into {@link LineSymbols}, and pick the {@link MatchCandidates}.
 *   <li>Match the candidates by a {@link MyersSearch}.
 *   <li>Have the {@link HunkSlider} move each run of changed lines to where it reads best.
 * </ol>
 *
 * Every known algorithm is quadratic on some input. So the search is made shallower for huge files, and once a read has taken many steps.
 * The diff is then correct, but may be longer than Git's. All limits are counts, so every node gives the same diff.
 */
public final class LineDiff {
    /** The most memory that a comparison takes for each line of either text, beyond the text itself. */
    public static final int BYTES_PER_LINE = 48;

    /** Git searches at least this deep, and to about the square root of the lines if that is more. */
    private static final int USUAL_DEPTH = 256;

    private static final int LEAST_DEPTH = 16;
    private static final long STEPS_PER_FILE = 1L << 27;
    private static final long STEPS_PER_READ = 1L << 30;
    private static final int TAIL_BLOCK = 1024;

    private final boolean ignoreWhitespace;
    private long stepsLeft = STEPS_PER_READ;

    public LineDiff() {
        this(false);
    }

    /** To ignore white space is to compare as {@code git diff -w} does. */
    public LineDiff(boolean ignoreWhitespace) {
        this.ignoreWhitespace = ignoreWhitespace;
    }

    public EditList between(TextLines oldText, TextLines newText) {
        TextLines a = ignoreWhitespace ? oldText.withoutWhitespace() : oldText;
        TextLines b = ignoreWhitespace ? newText.withoutWhitespace() : newText;
        BitSet deleted = new BitSet(a.size());
        BitSet added = new BitSet(b.size());
        markChanges(a, b, deleted, added);
        HunkSlider.slide(oldText, a, deleted, added);
        HunkSlider.slide(newText, b, added, deleted);
        return edits(deleted, added);
    }

    /**
     * The edits that {@code git blame} and {@code git diff -U0} find. They first drop the end that the texts share, in whole blocks of
     * bytes. That is quicker, and now and then leads to another choice of edits.
     */
    public EditList withoutContext(byte[] a, byte[] b) {
        int shared = 0;
        while (shared + TAIL_BLOCK <= Math.min(a.length, b.length)
                && Arrays.equals(
                        a,
                        a.length - shared - TAIL_BLOCK,
                        a.length - shared,
                        b,
                        b.length - shared - TAIL_BLOCK,
                        b.length - shared)) {
            shared += TAIL_BLOCK;
        }
        // The line in which the shared blocks begin is kept whole.
        boolean atLineStart = false;
        while (shared > 0 && !atLineStart) {
            atLineStart = a[a.length - shared--] == '\n';
        }
        return between(TextLines.of(a, a.length - shared), TextLines.of(b, b.length - shared));
    }

    /**
     * Takes all steps but the last, and tells whether Git surely marks the same lines. Where Git searches deeper than usual, it also takes
     * shortcuts that {@link MyersSearch} lacks.
     */
    boolean markChanges(TextLines a, TextLines b, BitSet deleted, BitSet added) {
        Edit stretch = stretch(a, b);
        if (stretch.getType() != Edit.Type.REPLACE) {
            deleted.set(stretch.getBeginA(), stretch.getEndA());
            added.set(stretch.getBeginB(), stretch.getEndB());
            return true;
        }
        LineSymbols symbols = new LineSymbols(a, b, stretch);
        MatchCandidates inA = new MatchCandidates(a, stretch.getBeginA(), symbols.inA, symbols.inB, deleted);
        MatchCandidates inB = new MatchCandidates(b, stretch.getBeginB(), symbols.inB, symbols.inA, added);
        int candidates = inA.size() + inB.size();
        int depthOfGit = Math.max(USUAL_DEPTH, MatchCandidates.roughSquareRoot(candidates + 3));
        long affordable = Math.min(STEPS_PER_FILE, stepsLeft) / (candidates + 1);
        int depth = (int) Math.max(LEAST_DEPTH, Math.min(depthOfGit, affordable));
        MyersSearch.Effort effort = MyersSearch.match(inA, inB, depth);
        stepsLeft -= effort.steps();
        return (depthOfGit == USUAL_DEPTH && depth == USUAL_DEPTH) || effort.deepest() <= Math.min(depth, USUAL_DEPTH);
    }

    private static Edit stretch(TextLines a, TextLines b) {
        int start = 0;
        int endA = a.size();
        int endB = b.size();
        while (start < endA && start < endB && a.matches(start, b, start)) {
            start++;
        }
        while (start < endA && start < endB && a.matches(endA - 1, b, endB - 1)) {
            endA--;
            endB--;
        }
        return new Edit(start, endA, start, endB);
    }

    /** The lines that are not marked are the same on both sides, in the same order. */
    static EditList edits(BitSet deleted, BitSet added) {
        EditList edits = new EditList();
        int endA = deleted.length();
        int endB = added.length();
        for (int a = 0, b = 0; a < endA || b < endB; a++, b++) {
            if (deleted.get(a) || added.get(b)) {
                Edit edit = new Edit(a, deleted.nextClearBit(a), b, added.nextClearBit(b));
                edits.add(edit);
                a = edit.getEndA();
                b = edit.getEndB();
            }
        }
        return edits;
    }
}
