package dev.holdfast.feature.history.search;

import dev.holdfast.feature.history.ObjectStart;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.jspecify.annotations.Nullable;

/** A file as blocks of whole lines. A file that is in memory is one block, a large file is streamed, and a binary file has no blocks. */
final class TextBlocks implements Closeable {

    private static final int BLOCK = 256 << 10;
    private static final int MAX_LINE = 64 << 20;

    private final ReadContext read;
    private final TreePath path;
    private final @Nullable InputStream stream;
    private byte[] bytes;
    private long claimed;
    private boolean begun;

    /** The block ends at {@code length}. From there to {@code filled} lies the beginning of the next block. */
    private int length;

    private int filled;

    /** Lines are counted only as far as they are needed: {@code line} is the number of the line at the offset {@code counted}. */
    private int counted;

    private long line = 1;

    TextBlocks(ReadContext read, TreePath path, ObjectId blob) throws IOException {
        this.read = read;
        this.path = path;
        ObjectLoader file = read.reader().open(blob, Constants.OBJ_BLOB);
        this.stream = file.isLarge() ? file.openStream() : null;
        this.bytes = file.isLarge() ? new byte[0] : file.getCachedBytes();
    }

    /** Moves to the next block, and returns false if there is none. */
    boolean next() throws IOException {
        boolean first = !begun;
        begun = true;
        if (stream == null) {
            length = bytes.length;
            return first && !ObjectStart.isBinary(bytes, length);
        }
        lineAt(length);
        System.arraycopy(bytes, length, bytes, 0, filled - length);
        filled -= length;
        counted = 0;
        do {
            read.checkLimit();
            if (filled == bytes.length) {
                grow();
            }
            filled += stream.readNBytes(bytes, filled, bytes.length - filled);
            length = filled;
            if (first && ObjectStart.isBinary(bytes, length)) {
                verifyRest();
                return false;
            }
            while (filled == bytes.length && length > 0 && bytes[length - 1] != '\n') {
                length--;
            }
        } while (length == 0 && filled > 0);
        return length > 0;
    }

    byte[] bytes() {
        return bytes;
    }

    int length() {
        return length;
    }

    /** The number of the line at this offset of the block. Offsets must not go back. */
    long lineAt(int offset) {
        int feeds = 0;
        for (int i = counted; i < offset; i++) {
            feeds += bytes[i] == '\n' ? 1 : 0;
        }
        counted = offset;
        line += feeds;
        return line;
    }

    /** The offset in a new block from which the lines have this number or a higher one. */
    int startOfLine(long number) {
        while (line < number && counted < length) {
            line += bytes[counted++] == '\n' ? 1 : 0;
        }
        return counted;
    }

    /** A streamed file's hash is checked at its end, so nothing may be concluded from its start before this. */
    void verifyRest() throws IOException {
        while (stream != null && stream.read(bytes) >= 0) {
            read.checkLimit();
        }
    }

    @Override
    public void close() throws IOException {
        read.memory().giveBack(claimed);
        if (stream != null) {
            stream.close();
        }
    }

    private void grow() {
        if (bytes.length >= MAX_LINE) {
            throw ErrorCode.TOO_LARGE.because(
                    path.text() + " has a line of 64 MiB or more. Search a path that leaves this file out.");
        }
        int larger = Math.max(BLOCK, 2 * bytes.length);
        read.memory().take(larger);
        bytes = Arrays.copyOf(bytes, larger);
        read.memory().giveBack(claimed);
        claimed = larger;
    }
}
