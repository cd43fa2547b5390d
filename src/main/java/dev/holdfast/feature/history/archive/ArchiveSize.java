package dev.holdfast.feature.history.archive;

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

    ArchiveSize(FileContents contents) {
        this.contents = contents;
    }

    void add(ArchiveEntry entry) throws IOException {
        entries++;
        nameBytes += entry.name().length();
        contentBytes += contents.sizeOf(entry);
        // A zip file holds each name twice.
        if (contentBytes + 2 * nameBytes > MAX_BYTES) {
            throw ErrorCode.TOO_LARGE.because(
                    "An archive may hold at most 4 GB before compression. Ask for one directory, or fetch the commit with git.");
        }
    }

    long entries() {
        return entries;
    }

    long nameBytes() {
        return nameBytes;
    }
}
