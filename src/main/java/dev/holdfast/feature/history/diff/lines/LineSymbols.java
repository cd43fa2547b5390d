package dev.holdfast.feature.history.diff.lines;

import java.util.concurrent.ThreadLocalRandom;
import org.eclipse.jgit.diff.Edit;

/**
 * Gives each line in the changed stretch of two texts a number, its symbol, such that equal lines have equal symbols. Later steps compare
 * only symbols. A symbol is the place of the first such line, counting through the old stretch and then the new one.
 */
final class LineSymbols {
    private final long key = ThreadLocalRandom.current().nextLong() | 1;
    private final TextLines a;
    private final TextLines b;
    private final Edit stretch;

    /** A hash table with open addressing. A slot holds a symbol plus one, or 0. */
    private final int[] slots;

    private final int[] hashes;

    final Side inA;
    final Side inB;

    /** The symbols of one text's stretch, and for each symbol how often the whole text has it. */
    static final class Side {
        final int[] symbols;
        final int[] occurrences;

        private Side(int lines, int symbolCount) {
            this.symbols = new int[lines];
            this.occurrences = new int[symbolCount];
        }

        private void set(int index, int symbol) {
            symbols[index] = symbol;
            occurrences[symbol]++;
        }
    }

    LineSymbols(TextLines a, TextLines b, Edit stretch) {
        int lines = stretch.getLengthA() + stretch.getLengthB();
        this.a = a;
        this.b = b;
        this.stretch = stretch;
        this.slots = new int[2 * Integer.highestOneBit(lines + lines / 2)];
        this.hashes = new int[lines];
        this.inA = new Side(stretch.getLengthA(), lines);
        this.inB = new Side(stretch.getLengthB(), lines);
        numberOldLines();
        numberNewLines();
        countCommonLines(0, stretch.getBeginA());
        countCommonLines(stretch.getEndA(), a.size());
    }

    /** The hash of the line that a symbol stands for. */
    int hash(int symbol) {
        return hashes[symbol];
    }

    private void numberOldLines() {
        for (int i = 0; i < inA.symbols.length; i++) {
            inA.set(i, intern(a, stretch.getBeginA() + i, i));
        }
    }

    /** Most new lines follow each other as the old ones did. Trying the next old line first saves hashing them. */
    private void numberNewLines() {
        int oldLines = inA.symbols.length;
        int expected = 0;
        for (int i = 0; i < inB.symbols.length; i++) {
            int line = stretch.getBeginB() + i;
            if (expected < oldLines && b.matches(line, a, stretch.getBeginA() + expected)) {
                inB.set(i, inA.symbols[expected++]);
            } else {
                inB.set(i, intern(b, line, oldLines + i));
                expected = inB.symbols[i] + 1;
            }
        }
    }

    /** Both texts have the lines outside the stretch. */
    private void countCommonLines(int from, int to) {
        for (int line = from; line < to; line++) {
            int symbol = slots[slotOf(a, line, a.hash(line, key))] - 1;
            if (symbol >= 0) {
                inA.occurrences[symbol]++;
                inB.occurrences[symbol]++;
            }
        }
    }

    private int intern(TextLines text, int line, int symbolIfNew) {
        int hash = text.hash(line, key);
        int slot = slotOf(text, line, hash);
        if (slots[slot] == 0) {
            slots[slot] = symbolIfNew + 1;
            hashes[symbolIfNew] = hash;
        }
        return slots[slot] - 1;
    }

    /** The slot that has the line's symbol, or else the free slot for it. */
    private int slotOf(TextLines text, int line, int hash) {
        int mask = slots.length - 1;
        int slot = hash & mask;
        while (slots[slot] != 0 && !(hashes[slots[slot] - 1] == hash && standsFor(slots[slot] - 1, text, line))) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    private boolean standsFor(int symbol, TextLines text, int line) {
        int oldLines = inA.symbols.length;
        return symbol < oldLines
                ? text.matches(line, a, stretch.getBeginA() + symbol)
                : text.matches(line, b, stretch.getBeginB() + symbol - oldLines);
    }
}
