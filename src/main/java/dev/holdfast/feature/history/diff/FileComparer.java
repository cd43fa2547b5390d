package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ObjectStart;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.diff.lines.LineDiff;
import dev.holdfast.feature.history.diff.lines.TextLines;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.lib.ObjectLoader;
import org.jspecify.annotations.Nullable;

/** Compares the two versions of each changed file, for one read. It holds one file at a time, and claims memory for the largest. Not thread-safe. */
final class FileComparer implements AutoCloseable {
    static final int USUAL_CONTEXT = 3;

    /** Git takes a larger file for binary without looking at it ({@code core.bigFileThreshold}). */
    private static final long MAX_TEXT_BYTES = 512 << 20;

    /** The limit on the lines of both versions together, which take more memory than their bytes if they are short. */
    private static final int MAX_LINES = 1_000_000;

    /** How many times its own size a text takes in memory, unless its lines are very short. */
    private static final int USUAL_COPIES = 4;

    private static final int BLOCK_BYTES = 64 << 10;
    private static final TextLines NO_LINES = TextLines.of(new byte[0]);

    private final ReadContext read;
    private final ScopedClaim memory;
    private final int context;
    private final boolean ignoreWhitespace;
    private final LineDiff lineDiff;
    private long bytesRead;

    /** The memory that the current file uses, and the most that any file has used. */
    private long used;

    private long claimed;

    /** One version of a file. It has its {@code bytes} unless it is binary or too large. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Content(boolean binary, long size, byte @Nullable [] bytes) {}

    FileComparer(ReadContext read, int context, boolean ignoreWhitespace) {
        this.read = read;
        this.memory = new ScopedClaim(read.memory());
        this.context = context;
        this.ignoreWhitespace = ignoreWhitespace;
        this.lineDiff = new LineDiff(ignoreWhitespace);
    }

    /** Claims now what usual texts of this size need, so that an answer which streams is refused before its first byte and not midway. */
    void reserveFor(long bytes) {
        use(USUAL_COPIES * bytes);
    }

    /** The caller must be done with the result before the next call. */
    FileDiff compare(FileChange change) throws IOException {
        used = 0;
        Content before = load(change.before());
        if (before.binary()) {
            return new FileDiff.Binary();
        }
        if (!change.changesContent()) {
            return new FileDiff.Compared(NO_LINES, NO_LINES, List.of(), context);
        }
        Content after = load(change.after());
        if (after.binary()) {
            return new FileDiff.Binary();
        }
        byte[] a = before.bytes();
        byte[] b = after.bytes();
        if (a != null && b != null && isWithinLineLimit(a, b)) {
            return compare(a, b);
        }
        return new FileDiff.Oversized(
                before.size() == 0 || after.size() == 0
                        ? new FileDiff.Counts(countLines(change.after()), countLines(change.before()))
                        : null);
    }

    long bytesRead() {
        return bytesRead;
    }

    @Override
    public void close() {
        memory.close();
    }

    private void use(long bytes) {
        used += bytes;
        if (used > claimed) {
            memory.take(used - claimed);
            claimed = used;
        }
    }

    private static boolean isWithinLineLimit(byte[] a, byte[] b) {
        return a.length + b.length <= MAX_LINES || TextLines.count(a) + TextLines.count(b) <= MAX_LINES;
    }

    private FileDiff compare(byte[] a, byte[] b) {
        TextLines before = TextLines.of(a);
        TextLines after = TextLines.of(b);
        long lines = (long) before.size() + after.size();
        use(lines * LineDiff.BYTES_PER_LINE + (ignoreWhitespace ? a.length + b.length : 0));
        List<Edit> edits = context == 0 ? lineDiff.withoutContext(a, b) : lineDiff.between(before, after);
        return new FileDiff.Compared(before, after, edits, context);
    }

    private Content load(FileVersion file) throws IOException {
        ObjectLoader object = file.open(read.reader());
        long size = object.getSize();
        bytesRead += size > MAX_TEXT_BYTES ? 0 : size;
        if (size > MAX_TEXT_BYTES || ObjectStart.isBinary(object)) {
            return new Content(true, size, null);
        }
        if (size > FileVersion.MAX_BYTES) {
            return new Content(false, size, null);
        }

        use(size);
        return new Content(false, size, object.getCachedBytes(FileVersion.MAX_BYTES));
    }

    private long countLines(FileVersion file) throws IOException {
        long lineFeeds = 0;
        byte last = '\n';
        byte[] block = new byte[BLOCK_BYTES];
        try (InputStream in = file.open(read.reader()).openStream()) {
            for (int length = in.read(block); length > 0; length = in.read(block)) {
                read.checkLimit();
                lineFeeds += TextLines.countLineFeeds(block, length);
                last = block[length - 1];
                bytesRead += length;
            }
        }
        return lineFeeds + (last == '\n' ? 0 : 1);
    }
}
