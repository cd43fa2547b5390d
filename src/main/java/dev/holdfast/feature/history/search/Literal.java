package dev.holdfast.feature.history.search;

import static dev.holdfast.feature.history.diff.lines.TextLines.word;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A string of bytes that is found in linear time, by the algorithm of Knuth, Morris and Pratt. While nothing has begun to match, the search
 * skips eight bytes at a time, to a place where the first, the middle and the last byte all fit.
 */
final class Literal {
    private static final long EACH_BYTE = 0x0101010101010101L;
    private static final int CASE_BIT = 0x20;

    /** No later character has a letter case. */
    private static final int LAST_CASED = 0x1e943;

    private final byte[] bytes;
    private final boolean ignoreAsciiCase;

    /** For each count of matched bytes, how many of them still match when the next byte does not. */
    private final int[] fallback;

    Literal(byte[] wanted, boolean ignoreAsciiCase) {
        this.ignoreAsciiCase = ignoreAsciiCase;
        this.bytes = new byte[wanted.length];
        this.fallback = new int[wanted.length + 1];
        for (int i = 0; i < wanted.length; i++) {
            bytes[i] = fold(wanted[i]);
            fallback[i + 1] = i == 0 ? 0 : advance(fallback[i], wanted[i]);
        }
    }

    /** Literals of which a line holds at least one, if it holds the text in any letter case. */
    static List<Literal> inAnyCase(String text) {
        String ascii = Stream.of(text.split("\\P{ASCII}", -1))
                .max(Comparator.comparingInt(String::length))
                .orElseThrow();
        Stream<String> spellings;
        if (ascii.length() >= Math.min(3, text.length())) {
            // The Kelvin sign is a capital k, and the long s is a small s.
            Stream<String> exotic = Stream.of("\u212a", "\u017f")
                    .filter(letter -> ascii.chars().anyMatch(c -> capital(c) == capital(letter.charAt(0))));
            spellings = Stream.concat(Stream.of(ascii), exotic);
        } else {
            int letter = capital(text.codePoints().max().orElseThrow());
            spellings = IntStream.rangeClosed(0, Math.max(LAST_CASED, letter))
                    .filter(c -> capital(c) == letter)
                    .mapToObj(Character::toString);
        }
        return spellings.map(each -> new Literal(each.getBytes(UTF_8), true)).toList();
    }

    /** Where the literal first begins between the two offsets, or {@code to} if it is not there. */
    int find(byte[] text, int from, int to) {
        int matched = 0;
        for (int at = skip(text, from, to); at < to; at = matched == 0 ? skip(text, at + 1, to) : at + 1) {
            matched = advance(matched, text[at]);
            if (matched == bytes.length) {
                return at + 1 - matched;
            }
        }
        return to;
    }

    private int advance(int matched, byte next) {
        byte folded = fold(next);
        while (matched > 0 && bytes[matched] != folded) {
            matched = fallback[matched];
        }
        return bytes[matched] == folded ? matched + 1 : 0;
    }

    /** An offset before which no match begins. */
    private int skip(byte[] text, int from, int to) {
        int last = bytes.length - 1;
        int middle = last / 2;
        long compared = ignoreAsciiCase ? ~(CASE_BIT * EACH_BYTE) : -1;
        long firsts = repeated(0);
        long middles = repeated(middle);
        long lasts = repeated(last);
        int at = from;
        for (int end = to - last - Long.BYTES; at < end; at += Long.BYTES) {
            long differences = compared
                    & ((word(text, at) ^ firsts)
                            | (word(text, at + middle) ^ middles)
                            | (word(text, at + last) ^ lasts));
            // The lowest bit that this leaves lies in the first byte that is zero.
            long zeros = (differences - EACH_BYTE) & ~differences & (EACH_BYTE << 7);
            if (zeros != 0) {
                return at + Long.numberOfTrailingZeros(zeros) / Byte.SIZE;
            }
        }
        return at;
    }

    private long repeated(int index) {
        return Byte.toUnsignedLong(bytes[index]) * EACH_BYTE;
    }

    private byte fold(byte b) {
        return ignoreAsciiCase && b >= 'A' && b <= 'Z' ? (byte) (b | CASE_BIT) : b;
    }

    private static int capital(int codePoint) {
        return Character.toUpperCase(Character.toLowerCase(codePoint));
    }
}
