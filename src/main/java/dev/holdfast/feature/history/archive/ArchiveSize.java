package dev.holdfast.feature.history.archive;

import dev.holdfast.feature.history.TreePath;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;

/** Adds up the size of an archive before compression, and refuses one that is too large. */
final class ArchiveSize {
    /** With the limit on entries, this keeps every size and offset of a zip file within 32 bits. */
    private static final long MAX_BYTES = 4_000_000_000L;

    private final FileContents contents;
    private long entries;
    private long nameBytes;
    private long contentBytes;
    private boolean allNamesUtf8 = true;

    ArchiveSize(FileContents contents) {
        this.contents = contents;
    }

    void add(ArchiveEntry entry) throws IOException {
        entries++;
        allNamesUtf8 &= new TreePath(entry.name()).isUtf8();
        nameBytes += entry.name().length();
        contentBytes += contents.sizeOf(entry);
        // A zip file holds each name twice.
        if (contentBytes + 2 * nameBytes > MAX_BYTES) {
            throw ErrorCode.TOO_LARGE.because(
                    "An archive may hold at most 4 GB before compression. Ask for one directory, or fetch the commit with git.");
        }
    }

    boolean allNamesUtf8() {
        return allNamesUtf8;
    }

    long entries() {
        return entries;
    }

    long nameBytes() {
        return nameBytes;
    }
}
