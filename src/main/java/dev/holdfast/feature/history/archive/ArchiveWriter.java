package dev.holdfast.feature.history.archive;

import java.io.IOException;
import org.eclipse.jgit.lib.ObjectLoader;

/** Writes an archive in one format. Only {@link #finish} writes the archive's end, so one that has failed never looks complete. */
interface ArchiveWriter extends AutoCloseable {
    /** Compressors get and give their bytes in pieces of this size. */
    int BUFFER = 64 << 10;

    void add(ArchiveEntry entry, ObjectLoader content) throws IOException;

    void finish() throws IOException;

    /** Frees the compressor, and writes nothing. */
    @Override
    void close();
}
