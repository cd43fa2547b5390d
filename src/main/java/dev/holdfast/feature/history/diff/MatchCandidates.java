package dev.holdfast.feature.history.diff;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import org.eclipse.jgit.diff.Sequence;

/**
 * The lines in a stretch of one version that are worth matching with the other version. As in Git, two kinds are left out: lines that the
 * other version lacks, and frequent lines, such as blanks and braces, that lie amid the first kind. Matching those frequent lines would
 * only cut a rewritten passage into pieces.
 */
final class MatchCandidates extends Sequence {
    private static final int MAX_FREQUENT = 1024;

    /** How many lines on each side of a frequent line are looked at. */
    private static final int WINDOW = 100;

    /** A frequent line is left out if the unmatched lines around it outnumber the frequent lines by more than this factor. */
    private static final int UNMATCHED_PER_FREQUENT = 3;

    private final RawText text;
    private final int start;
    private final int end;
    private final int[] lines;
    private final int[] hashes;

    /** How often the other version has a line. */
    private enum Matches {
        NONE,
        FEW,
        MANY
    }

    /** The lines on one side of a frequent line, counted up to the first line that has few matches. */
    private record Neighbours(int unmatched, int frequent) {}

    MatchCandidates(RawText text, int start, int end, RawText other) {
        this.text = text;
        this.start = start;
        this.end = end;
        Matches[] matches = matches(text, start, end, other);
        this.lines = IntStream.range(start, end)
                .filter(line -> isWorthMatching(matches, line - start))
                .toArray();
        this.hashes = Arrays.stream(lines).map(line -> hash(text, line)).toArray();
    }

    private static Matches[] matches(RawText text, int start, int end, RawText other) {
        int[] inOther = new int[other.size()];
        Arrays.setAll(inOther, line -> hash(other, line));
        Arrays.sort(inOther);
        int many = Math.min(roughSquareRoot(text.size()), MAX_FREQUENT);
        return IntStream.range(start, end)
                .map(line -> hash(text, line))
                .map(hash -> Arrays.binarySearch(inOther, hash - 1) - Arrays.binarySearch(inOther, hash + 1))
                .mapToObj(count -> count == 0 ? Matches.NONE : count < many ? Matches.FEW : Matches.MANY)
                .toArray(Matches[]::new);
    }

    @Override
    public int size() {
        return lines.length;
    }

    RawText text() {
        return text;
    }

    int line(int candidate) {
        return lines[candidate];
    }

    int hash(int candidate) {
        return hashes[candidate];
    }

    /** The lines of the stretch that are no candidates, and so count as changed. */
    BitSet excluded() {
        BitSet excluded = new BitSet();
        excluded.set(start, end);
        Arrays.stream(lines).forEach(excluded::clear);
        return excluded;
    }

    /** Adds the lines of a range of candidates to a set. */
    void mark(int from, int to, BitSet changed) {
        Arrays.stream(lines, from, to).forEach(changed::set);
    }

    private static boolean isWorthMatching(Matches[] matches, int line) {
        if (matches[line] != Matches.MANY) {
            return matches[line] == Matches.FEW;
        }
        Neighbours above = neighbours(matches, line, -1);
        if (above.unmatched() == 0) {
            return true;
        }
        Neighbours below = neighbours(matches, line, 1);
        return below.unmatched() == 0
                || above.unmatched() + below.unmatched()
                        <= UNMATCHED_PER_FREQUENT * (above.frequent() + below.frequent());
    }

    /** The line itself counts as a frequent one on each side. */
    private static Neighbours neighbours(Matches[] matches, int line, int step) {
        int unmatched = 0;
        int seen = 0;
        for (int i = line + step;
                i >= 0 && i < matches.length && seen < WINDOW && matches[i] != Matches.FEW;
                i += step) {
            seen++;
            unmatched += matches[i] == Matches.NONE ? 1 : 0;
        }
        return new Neighbours(unmatched, 1 + seen - unmatched);
    }

    /**
     * Lines are counted by their hashes, so a collision can only add a candidate. Every hash is 2 modulo 4, so its two neighbours are never
     * hashes. A binary search for those neighbours therefore finds where the copies of a hash begin and end.
     */
    private static int hash(RawText text, int line) {
        return RawTextComparator.DEFAULT.hash(text, line) << 2 | 2;
    }

    /** The least power of two whose square is larger than the number. */
    private static int roughSquareRoot(int number) {
        int bits = Integer.SIZE - Integer.numberOfLeadingZeros(number);
        return 1 << ((bits + 1) / 2);
    }
}
