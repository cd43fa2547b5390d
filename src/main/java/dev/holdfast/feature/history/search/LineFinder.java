package dev.holdfast.feature.history.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.limits.MemoryClaim;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the lines of a block that match a query. Only lines that hold one of the query's literals are looked at. Not thread-safe. */
final class LineFinder {
    /** Empty if any line can match. */
    private final List<Literal> literals;

    /** Null if holding the literal is all that the query asks. */
    private final @Nullable LineMatcher matcher;

    /** Where each literal was last found, so that no part of the block is scanned twice for it. */
    private final int[] places;

    private byte[] block = new byte[0];
    private int length;
    private int start;
    private int end;

    LineFinder(SearchQuery query, MemoryClaim memory, Runnable checkLimit) {
        if (!query.regex() && !query.ignoreCase()) {
            literals = List.of(new Literal(query.text().getBytes(UTF_8), false));
            matcher = null;
        } else {
            Regex regex = Regex.of(query);
            literals = regex.literals();
            matcher = new LineMatcher(regex.pattern(), memory, checkLimit);
        }
        places = new int[literals.size()];
    }

    private LineFinder(List<Literal> literals) {
        this.literals = literals;
        this.matcher = null;
        this.places = new int[literals.size()];
    }

    /** A finder for another thread, which knows only the literals. So it finds every line that this one does, and maybe more. */
    LineFinder withoutPattern() {
        return new LineFinder(literals);
    }

    boolean hasLiterals() {
        return !literals.isEmpty();
    }

    /** Begins with the line that starts at {@code from}. */
    void reset(byte[] block, int from, int length) {
        this.block = block;
        this.length = length;
        this.end = from - 1;
        Arrays.fill(places, -1);
    }

    /** Moves to the next line that matches, and returns false if there is none. */
    boolean next() {
        while (true) {
            int from = end + 1;
            int candidate = from < length ? firstCandidate(from) : length;
            if (candidate == length) {
                return false;
            }
            start = candidate;
            while (start > from && block[start - 1] != '\n') {
                start--;
            }
            end = candidate;
            while (end < length && block[end] != '\n') {
                end++;
            }
            if (matcher == null || matcher.matches(block, start, end)) {
                return true;
            }
        }
    }

    int start() {
        return start;
    }

    /** Where the line ends, before its line feed. */
    int end() {
        return end;
    }

    private int firstCandidate(int from) {
        int first = literals.isEmpty() ? from : length;
        for (int i = 0; i < places.length; i++) {
            if (places[i] < from) {
                places[i] = literals.get(i).find(block, from, length);
            }
            first = Math.min(first, places[i]);
        }
        return first;
    }
}
