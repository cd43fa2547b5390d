package dev.holdfast.feature.history.files;

import java.math.BigInteger;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The bytes from {@code start} up to but without {@code end}. */
public record ByteRange(long start, long end) {
    /** HTTP allows empty elements in a list. */
    private static final Pattern ONE_RANGE =
            Pattern.compile("bytes=[ \t,]*+(\\d*+)-(\\d*+)[ \t,]*+", Pattern.CASE_INSENSITIVE);

    /**
     * Reads a {@code Range} header as RFC 9110 has it, for content of this size. A range that begins past the end has no bytes. There is
     * no result if the content is to be sent whole: the header is malformed, has another unit or several ranges, or asks for the end of
     * empty content.
     */
    static Optional<ByteRange> parse(String header, long size) {
        Matcher range = ONE_RANGE.matcher(header);
        if (!range.matches() || (range.group(1) + range.group(2)).isEmpty()) {
            return Optional.empty();
        }
        if (range.group(1).isEmpty()) {
            long suffix = number(range.group(2));
            return size == 0 && suffix > 0
                    ? Optional.empty()
                    : Optional.of(new ByteRange(size - Math.min(suffix, size), size));
        }
        long first = number(range.group(1));
        long last = range.group(2).isEmpty() ? Long.MAX_VALUE : number(range.group(2));
        return last < first
                ? Optional.empty()
                : Optional.of(new ByteRange(Math.min(first, size), Math.min(last, size - 1) + 1));
    }

    long length() {
        return end - start;
    }

    private static long number(String digits) {
        return new BigInteger(digits).min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
    }
}
