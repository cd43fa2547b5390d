package dev.holdfast.feature.history.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.re2j.Pattern;
import dev.holdfast.platform.limits.MemoryClaim;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;

/** Runs a pattern on one line at a time. The read's limit is checked within a line too, however long that is. Not thread-safe. */
final class LineMatcher {
    /** Stands for bytes that are not UTF-8. It is half of a surrogate pair, so no valid text has it alone. */
    static final char NOT_UTF8 = '\udc80';

    private static final int READS_PER_CHECK = 4096;

    private final CharsetDecoder decoder =
            UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE).replaceWith(String.valueOf(NOT_UTF8));
    private final Pattern pattern;
    private final MemoryClaim memory;
    private final Runnable checkLimit;
    private final CharSequence checkedLine = new CheckedLine();
    private CharBuffer line = CharBuffer.allocate(0);
    private int steps;

    LineMatcher(Pattern pattern, MemoryClaim memory, Runnable checkLimit) {
        this.pattern = pattern;
        this.memory = memory;
        this.checkLimit = checkLimit;
    }

    boolean matches(byte[] bytes, int start, int end) {
        step();
        int length = end - start;
        if (length > line.capacity()) {
            memory.take((long) Character.BYTES * (length - line.capacity()));
            line = CharBuffer.allocate(length);
        }
        decoder.reset().decode(ByteBuffer.wrap(bytes, start, length), line.clear(), true);
        line.flip();
        return pattern.matcher(checkedLine).find();
    }

    private void step() {
        if (++steps % READS_PER_CHECK == 0) {
            checkLimit.run();
        }
    }

    /** RE2 cannot be interrupted, except from the text that it reads. */
    private final class CheckedLine implements CharSequence {
        @Override
        public char charAt(int index) {
            step();
            return line.get(index);
        }

        @Override
        public int length() {
            return line.limit();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return line.subSequence(start, end);
        }

        @Override
        public String toString() {
            return line.toString();
        }
    }
}
