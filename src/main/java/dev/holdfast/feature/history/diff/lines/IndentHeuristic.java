package dev.holdfast.feature.history.diff.lines;

import java.nio.ByteBuffer;

/**
 * Chooses among the places of a run of changed lines. Each place cuts the file twice, above the run and below it, and a cut reads
 * best where the text is indented least and has blank lines. The weights are those of Git's {@code diff.indentHeuristic}, which
 * were fitted to real code.
 */
final class IndentHeuristic {
    /** The indent of a blank line, and of the lines beyond the file's ends. */
    private static final int NONE = -1;

    private static final int MAX_INDENT = 200;
    private static final int MAX_BLANKS = 20;
    private static final int TAB_WIDTH = 8;

    private static final int DEEPER_PLACE = 60;
    private static final int AT_START_OF_FILE = 1;
    private static final int AT_END_OF_FILE = 21;
    private static final int PER_BLANK_ABOVE = -30;
    private static final int PER_BLANK_BELOW = -24;
    private static final int BEFORE_DEEPER_LINE = -4;
    private static final int BEFORE_DEEPER_LINE_WITH_BLANKS = 10;
    private static final int BEFORE_LINE_THAT_OPENS_BLOCK = 24;
    private static final int BEFORE_LINE_THAT_ENDS_BLOCK = 23;
    private static final int BEFORE_SHALLOWER_LINE_WITH_BLANKS = 17;

    private IndentHeuristic() {}

    /** How badly a cut reads. Lower is better, in both parts. */
    private record Score(int indent, int penalty) {
        Score plus(Score other) {
            return new Score(indent + other.indent, penalty + other.penalty);
        }

        boolean isAsGoodAs(Score other) {
            return DEEPER_PLACE * Integer.signum(indent - other.indent) + penalty <= other.penalty;
        }
    }

    /** The first line with text in one direction: how many blank lines come before it, and its indent. */
    private record Nearest(int blanks, int indent) {}

    /** The best end, from {@code highest} to {@code lowest}, for a run of {@code length} lines. A tie goes to the lower place. */
    static int bestEnd(TextLines text, int length, int highest, int lowest) {
        int bestEnd = highest;
        Score best = cutAbove(text, highest - length).plus(cutAbove(text, highest));
        for (int end = highest + 1; end <= lowest; end++) {
            Score score = cutAbove(text, end - length).plus(cutAbove(text, end));
            if (score.isAsGoodAs(best)) {
                best = score;
                bestEnd = end;
            }
        }
        return bestEnd;
    }

    private static Score cutAbove(TextLines text, int line) {
        Nearest above = nearest(text, line - 1, -1);
        Nearest next = nearest(text, line + 1, 1);
        int own = line < text.size() ? indent(text, line) : NONE;
        Nearest below = own == NONE ? new Nearest(1 + next.blanks(), next.indent()) : new Nearest(0, own);
        return new Score(
                below.indent(),
                (line == 0 ? AT_START_OF_FILE : 0)
                        + (line == text.size() ? AT_END_OF_FILE : 0)
                        + PER_BLANK_ABOVE * above.blanks()
                        + PER_BLANK_BELOW * below.blanks()
                        + changeOfIndent(above, below, next));
    }

    private static int changeOfIndent(Nearest above, Nearest below, Nearest next) {
        if (above.indent() == NONE || below.indent() == NONE || above.indent() == below.indent()) {
            return 0;
        }
        boolean blanks = above.blanks() + below.blanks() > 0;
        if (below.indent() > above.indent()) {
            return blanks ? BEFORE_DEEPER_LINE_WITH_BLANKS : BEFORE_DEEPER_LINE;
        }
        if (blanks) {
            return BEFORE_SHALLOWER_LINE_WITH_BLANKS;
        }
        return next.indent() > below.indent() ? BEFORE_LINE_THAT_OPENS_BLOCK : BEFORE_LINE_THAT_ENDS_BLOCK;
    }

    private static Nearest nearest(TextLines text, int from, int step) {
        int blanks = 0;
        for (int line = from; line >= 0 && line < text.size(); line += step) {
            int indent = indent(text, line);
            if (indent != NONE) {
                return new Nearest(blanks, indent);
            }
            if (++blanks == MAX_BLANKS) {
                return new Nearest(blanks, 0);
            }
        }
        return new Nearest(blanks, NONE);
    }

    private static int indent(TextLines text, int line) {
        ByteBuffer bytes = text.bytes(line);
        int columns = 0;
        while (bytes.hasRemaining() && columns < MAX_INDENT) {
            switch (bytes.get()) {
                case ' ' -> columns++;
                case '\t' -> columns += TAB_WIDTH - columns % TAB_WIDTH;
                case '\r' -> {}
                default -> {
                    return columns;
                }
            }
        }
        return columns < MAX_INDENT ? NONE : MAX_INDENT;
    }
}
