package dev.holdfast.feature.history.diff.lines;

import java.util.BitSet;

/**
 * The lines in a stretch of one version that are worth matching with the other version. As in Git, two kinds are left out: lines that the
 * other version lacks, and frequent lines, such as blanks and braces, that lie amid the first kind. Matching those frequent lines would
 * only cut a rewritten passage into pieces.
 */
final class MatchCandidates {
    private static final int MAX_FREQUENT = 1024;

    /** How many lines on each side of a frequent line are looked at. */
    private static final int WINDOW = 100;

    /** A frequent line is left out if the unmatched lines around it outnumber the frequent lines by more than this factor. */
    private static final int UNMATCHED_PER_FREQUENT = 3;

    private final int[] stretch;
    private final int[] occurrencesInOther;

    /** A line is frequent if the other version has it this often. */
    private final int frequent;

    private final BitSet changed;
    private final int[] lines;
    private final int[] symbols;
    private int size;

    /** The lines on one side of a frequent line, counted up to the first line that has few matches. */
    private record Neighbours(int unmatched, int frequent) {}

    /** Marks the lines that are no candidates in {@code changed}. The stretch begins at the line {@code start} of {@code text}. */
    MatchCandidates(TextLines text, int start, LineSymbols.Side own, LineSymbols.Side other, BitSet changed) {
        this.stretch = own.symbols;
        this.occurrencesInOther = other.occurrences;
        this.frequent = Math.min(roughSquareRoot(text.size()), MAX_FREQUENT);
        this.changed = changed;
        this.lines = new int[stretch.length];
        this.symbols = new int[stretch.length];
        for (int i = 0; i < stretch.length; i++) {
            if (isWorthMatching(i)) {
                lines[size] = start + i;
                symbols[size++] = stretch[i];
            } else {
                changed.set(start + i);
            }
        }
    }

    int size() {
        return size;
    }

    /** The candidates' symbols are the first {@link #size} elements. */
    int[] symbols() {
        return symbols;
    }

    void markChanged(int from, int to) {
        for (int candidate = from; candidate < to; candidate++) {
            changed.set(lines[candidate]);
        }
    }

    /** The least power of two whose square is larger than the number. */
    static int roughSquareRoot(int number) {
        int bits = Integer.SIZE - Integer.numberOfLeadingZeros(number);
        return 1 << ((bits + 1) / 2);
    }

    private boolean isWorthMatching(int line) {
        int matches = occurrencesInOther[stretch[line]];
        if (matches < frequent) {
            return matches > 0;
        }
        Neighbours above = neighbours(line, -1);
        if (above.unmatched() == 0) {
            return true;
        }
        Neighbours below = neighbours(line, 1);
        return below.unmatched() == 0
                || above.unmatched() + below.unmatched()
                        <= UNMATCHED_PER_FREQUENT * (above.frequent() + below.frequent());
    }

    /** The line itself counts as a frequent one on each side. */
    private Neighbours neighbours(int line, int step) {
        int unmatched = 0;
        int seen = 0;
        for (int i = line + step; i >= 0 && i < stretch.length && seen < WINDOW; i += step) {
            int matches = occurrencesInOther[stretch[i]];
            if (matches > 0 && matches < frequent) {
                break;
            }
            seen++;
            unmatched += matches == 0 ? 1 : 0;
        }
        return new Neighbours(unmatched, 1 + seen - unmatched);
    }
}
