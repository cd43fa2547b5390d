package dev.holdfast.feature.merging.lines;

import dev.holdfast.feature.history.diff.lines.HistogramLineDiff;
import dev.holdfast.feature.history.diff.lines.TextLines;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jgit.diff.Edit;

/**
 * Decides what becomes of each changed passage of a text, as Git does.
 *
 * <ol>
 *   <li>Compare each side with the base. Edits that overlap or touch in the base form one passage.
 *   <li>A passage that only one side has changed is taken from that side.
 *   <li>Otherwise compare the two sides of the passage. Each difference is a conflict.
 *   <li>Join conflicts that lie close together.
 * </ol>
 *
 * JGit's {@code MergeAlgorithm} has neither of the last two steps. So its conflicts are not Git's, even when it is given Git's diffs.
 */
final class MergeRegions {
    private static final int MAX_LINES_BETWEEN_JOINED_CONFLICTS = 3;

    private final Side ours;
    private final Side theirs;
    private final HistogramLineDiff diff;
    private final List<Region> regions = new ArrayList<>();

    enum Choice {
        OURS,
        THEIRS,
        CONFLICT
    }

    /** Side A of {@code lines} is ours, and side B is theirs. */
    record Region(Choice choice, Edit lines) {}

    /** One side's text, and its edits of the base, which are taken one by one. */
    private static final class Side {
        final TextLines text;
        final List<Edit> edits;
        int taken;

        Side(TextLines text, List<Edit> edits) {
            this.text = text;
            this.edits = edits;
        }

        /** Where the next edit begins in the base. */
        int nextBegin() {
            return taken < edits.size() ? edits.get(taken).getBeginA() : Integer.MAX_VALUE;
        }

        /** Where a line of the base is in this text. The line lies between the last edit that was taken and the next. */
        int lineOf(int baseLine) {
            return taken == 0 ? baseLine : baseLine + last().getEndB() - last().getEndA();
        }

        Edit take() {
            return edits.get(taken++);
        }

        Edit last() {
            return edits.get(taken - 1);
        }
    }

    private MergeRegions(TextLines base, TextLines ours, TextLines theirs, HistogramLineDiff diff) {
        this.ours = new Side(ours, diff.between(base, ours));
        this.theirs = new Side(theirs, diff.between(base, theirs));
        this.diff = diff;
    }

    /** The regions, from the top down. Outside them, ours and theirs have the same lines. */
    static List<Region> of(TextLines base, TextLines ours, TextLines theirs, HistogramLineDiff diff) {
        MergeRegions merge = new MergeRegions(base, ours, theirs, diff);
        while (merge.nextSide().nextBegin() < Integer.MAX_VALUE) {
            merge.takePassage();
        }
        return merge.regions;
    }

    private Side nextSide() {
        return ours.nextBegin() <= theirs.nextBegin() ? ours : theirs;
    }

    private void takePassage() {
        int oursBefore = ours.taken;
        int theirsBefore = theirs.taken;
        int begin = nextSide().nextBegin();
        int oursBegin = ours.lineOf(begin);
        int theirsBegin = theirs.lineOf(begin);
        int end = begin;
        while (nextSide().nextBegin() <= end) {
            end = Math.max(end, nextSide().take().getEndA());
        }
        Edit lines = new Edit(oursBegin, ours.lineOf(end), theirsBegin, theirs.lineOf(end));
        if (theirs.taken == theirsBefore) {
            regions.add(new Region(Choice.OURS, lines));
        } else if (ours.taken == oursBefore) {
            regions.add(new Region(Choice.THEIRS, lines));
        } else if (!ours.text.range(lines.getBeginA(), lines.getEndA()).equals(theirs.text.range(lines.getBeginB(), lines.getEndB()))) {
            diff.between(ours.text, theirs.text, lines).forEach(this::addConflict);
        } else if (!replaceTheSameLines(ours.last(), theirs.last())) {
            // The sides came to the same lines by different edits. In Git that keeps the conflicts around them apart, and one same edit does not.
            regions.add(new Region(Choice.OURS, lines));
        }
    }

    private static boolean replaceTheSameLines(Edit one, Edit other) {
        return one.getBeginA() == other.getBeginA() && one.getEndA() == other.getEndA();
    }

    private void addConflict(Edit lines) {
        int last = regions.size() - 1;
        if (last >= 0
                && regions.get(last).choice() == Choice.CONFLICT
                && lines.getBeginA() - regions.get(last).lines().getEndA() <= MAX_LINES_BETWEEN_JOINED_CONFLICTS) {
            Edit above = regions.remove(last).lines();
            lines = new Edit(above.getBeginA(), lines.getEndA(), above.getBeginB(), lines.getEndB());
        }
        regions.add(new Region(Choice.CONFLICT, lines));
    }
}
