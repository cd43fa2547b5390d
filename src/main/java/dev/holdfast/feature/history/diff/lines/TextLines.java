package dev.holdfast.feature.history.diff.lines;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A text cut into lines, which count from 0 and include their line feed. Cutting, hashing and comparing lines is most of the work of a
 * diff. JGit's {@code RawText} does all three a byte at a time, and this class does them eight bytes at a time.
 */
public final class TextLines {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long LINE_FEEDS = 0x0a0a0a0a0a0a0a0aL;
    private static final long LOW_BITS = 0x7f7f7f7f7f7f7f7fL;
    private static final int USUAL_LINE_BYTES = 24;

    private final byte[] content;

    /** Where each line begins, and then where the last one ends. */
    private final int[] starts;

    private final int size;

    private TextLines(byte[] content, int[] starts, int size) {
        this.content = content;
        this.starts = starts;
        this.size = size;
    }

    public static TextLines of(byte[] content) {
        return of(content, content.length);
    }

    /** The lines of the first {@code length} bytes. */
    static TextLines of(byte[] content, int length) {
        int[] starts = new int[length / USUAL_LINE_BYTES + 2 * Long.BYTES];
        int size = 0;
        for (int at = 0; at < length; at += Long.BYTES) {
            if (size + Long.BYTES + 2 > starts.length) {
                starts = Arrays.copyOf(starts, 2 * starts.length);
            }
            for (long found = lineFeeds(word(content, at, length)); found != 0; found &= found - 1) {
                starts[++size] = at + Long.numberOfTrailingZeros(found) / Byte.SIZE + 1;
            }
        }
        if (starts[size] < length) {
            starts[++size] = length;
        }
        return new TextLines(content, starts, size);
    }

    /** The number of lines, found without taking memory. */
    public static long count(byte[] content) {
        boolean unfinishedLine = content.length > 0 && content[content.length - 1] != '\n';
        return countLineFeeds(content, content.length) + (unfinishedLine ? 1 : 0);
    }

    /** In the first {@code length} bytes. */
    public static long countLineFeeds(byte[] content, int length) {
        long count = 0;
        for (int at = 0; at < length; at += Long.BYTES) {
            count += Long.bitCount(lineFeeds(word(content, at, length)));
        }
        return count;
    }

    public int size() {
        return size;
    }

    /** Some of the lines, as a text of their own. */
    TextLines slice(int from, int to) {
        return new TextLines(content, Arrays.copyOfRange(starts, from, to + 1), to - from);
    }

    /** The bytes of some lines, with their line feeds. */
    public ByteBuffer range(int from, int to) {
        return ByteBuffer.wrap(content, starts[from], starts[to] - starts[from]);
    }

    /** The same lines without what Git calls white space. A line may then be empty. */
    TextLines withoutWhitespace() {
        byte[] kept = new byte[starts[size]];
        int[] keptStarts = new int[size + 1];
        int length = 0;
        for (int line = 0; line < size; line++) {
            for (int at = starts[line]; at < starts[line + 1]; at++) {
                byte next = content[at];
                if (next != ' ' && next != '\t' && next != '\r' && next != '\n') {
                    kept[length++] = next;
                }
            }
            keptStarts[line + 1] = length;
        }
        return new TextLines(kept, keptStarts, size);
    }

    boolean matches(int line, TextLines other, int otherLine) {
        return Arrays.equals(
                content,
                starts[line],
                starts[line + 1],
                other.content,
                other.starts[otherLine],
                other.starts[otherLine + 1]);
    }

    /** The key must be random, so that nobody can push lines that all have one hash. */
    int hash(int line, long key) {
        int end = starts[line + 1];
        long hash = key + end - starts[line];
        for (int at = starts[line]; at < end; at += Long.BYTES) {
            long mixed = hash ^ word(content, at, end);
            hash = (mixed * key) ^ Math.multiplyHigh(mixed, key);
        }
        return Long.hashCode(hash);
    }

    /** A line's bytes without its line feed. */
    ByteBuffer bytes(int line) {
        return ByteBuffer.wrap(content, starts[line], starts[line + 1] - starts[line] - (hasLineFeed(line) ? 1 : 0));
    }

    public boolean hasLineFeed(int line) {
        return content[starts[line + 1] - 1] == '\n';
    }

    public boolean hasCrlf(int line) {
        return hasLineFeed(line) && starts[line + 1] - starts[line] > 1 && content[starts[line + 1] - 2] == '\r';
    }

    void write(int line, OutputStream out) throws IOException {
        out.write(content, starts[line], starts[line + 1] - starts[line]);
    }

    /** Eight bytes, with the first as the lowest. */
    public static long word(byte[] content, int at) {
        return (long) WORDS.get(content, at);
    }

    /** The same, but the bytes from {@code end} on are zero. */
    private static long word(byte[] content, int at, int end) {
        if (at + Long.BYTES <= content.length) {
            long word = word(content, at);
            return end - at >= Long.BYTES ? word : word & ((1L << ((end - at) * Byte.SIZE)) - 1);
        }
        long word = 0;
        for (int i = end - 1; i >= at; i--) {
            word = (word << Byte.SIZE) | Byte.toUnsignedLong(content[i]);
        }
        return word;
    }

    /** Sets the top bit of each byte that is a line feed, and clears all other bits. */
    private static long lineFeeds(long word) {
        long differences = word ^ LINE_FEEDS;
        return ~(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
    }
}
