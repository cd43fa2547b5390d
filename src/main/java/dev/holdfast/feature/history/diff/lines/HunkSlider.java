package dev.holdfast.feature.history.diff.lines;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Moves each run of changed lines in one version to where Git would put it. The diff stays correct when a run moves down by a line, if the
 * run's first line equals the line after the run. Moving up works likewise, and runs that meet are joined. A run ends up at the lowest
 * place that faces a change in the other version, or else at the place that {@link IndentHeuristic} prefers. A merge does without the
 * heuristic, and takes the lowest place.
 */
final class HunkSlider {
    private static final int MAX_PLACES_SCORED = 100;

    /** Far more than real files need. It keeps the work linear whatever a file holds. */
    private static final long MAX_MOVES_PER_LINE = 64;

    /** The lines whose indents choose a place. Null if the lowest place is taken. */
    private final @Nullable TextLines text;

    private final BitSet changed;

    /** The lines as they are compared, which may be without their white space. */
    private final TextLines compared;

    /** Bit n is set if the other version has changed lines right after its n-th unchanged line. */
    private final BitSet otherChanges = new BitSet();

    /** The run that is being moved, and the number of unchanged lines above it. */
    private int start;

    private int end;
    private int unchangedAbove;
    private long movesLeft;

    private HunkSlider(@Nullable TextLines text, TextLines compared, BitSet changed, BitSet changedInOther) {
        this.text = text;
        this.changed = changed;
        this.compared = compared;
        this.movesLeft = MAX_MOVES_PER_LINE * compared.size();
        int changedAbove = 0;
        for (int line = changedInOther.nextSetBit(0); line >= 0; line = changedInOther.nextSetBit(line + 1)) {
            otherChanges.set(line - changedAbove++);
        }
    }

    /** Moves the runs by changing the bits of {@code changed}. False if the moves ran out, so that Git may have moved them further. */
    static boolean slide(@Nullable TextLines text, TextLines compared, BitSet changed, BitSet changedInOther) {
        HunkSlider slider = new HunkSlider(text, compared, changed, changedInOther);
        while (slider.nextRun()) {
            slider.place();
        }
        return slider.movesLeft > 0 || compared.size() == 0;
    }

    private boolean nextRun() {
        start = changed.nextSetBit(end);
        if (start < 0) {
            return false;
        }
        unchangedAbove += start - end;
        end = changed.nextClearBit(start);
        return true;
    }

    private void place() {
        int length;
        int highestEnd;
        int facingEnd;
        // Move the run all the way up and all the way down. Repeat if it has joined another run on the way.
        do {
            length = end - start;
            while (canMoveUp()) {
                moveUp();
            }
            highestEnd = end;
            facingEnd = otherChanges.get(unchangedAbove) ? end : -1;
            while (canMoveDown()) {
                moveDown();
                facingEnd = otherChanges.get(unchangedAbove) ? end : facingEnd;
            }
        } while (length != end - start);

        int bestEnd = end;
        if (facingEnd >= 0) {
            bestEnd = facingEnd;
        } else if (text != null && highestEnd < end) {
            int highestScored = Math.max(highestEnd, end - Math.min(length + 1, MAX_PLACES_SCORED));
            bestEnd = IndentHeuristic.bestEnd(text, length, highestScored, end);
        }
        while (end > bestEnd) {
            moveUp();
        }
    }

    private boolean canMoveUp() {
        return start > 0 && movesLeft > 0 && compared.matches(start - 1, compared, end - 1);
    }

    private boolean canMoveDown() {
        return end < compared.size() && movesLeft > 0 && compared.matches(start, compared, end);
    }

    private void moveUp() {
        changed.set(--start);
        changed.clear(--end);
        start = changed.previousClearBit(start) + 1;
        unchangedAbove--;
        movesLeft--;
    }

    private void moveDown() {
        changed.set(end);
        changed.clear(start++);
        end = changed.nextClearBit(end);
        unchangedAbove++;
        movesLeft--;
    }
}
