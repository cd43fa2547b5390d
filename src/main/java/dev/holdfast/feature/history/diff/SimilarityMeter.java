package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadContext;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * Measures how alike deleted and added files are, for one diff or merge. Its limits are counts and not times, so every page of a list finds the same
 * renames, on any node. It is quickest if the calls for one added file follow each other. Not thread-safe.
 */
public final class SimilarityMeter implements AutoCloseable {
    private static final long MAX_READ_BYTES = 256 << 20;
    private static final long MAX_COMPARED_PIECES = 1L << 30;
    private static final int MAX_CACHED_BYTES = 32 << 20;

    private final Map<ObjectId, Long> sizes = new HashMap<>();
    private final Map<ObjectId, Fingerprint> sources = new HashMap<>();
    private final ReadContext read;
    private final ScopedClaim memory;
    private final long maxFileBytes;
    private @Nullable Tables tables;
    private ObjectId target = ObjectId.zeroId();
    private long readBytes;
    private long comparedPieces;
    private int cachedBytes;

    /** They are large, so they are made only once two files have to be read. */
    private record Tables(Fingerprint.Table source, Fingerprint.Table target) {}

    /** A meter to which files over {@link FileVersion#MAX_BYTES} are like no other. */
    SimilarityMeter(ReadContext read) {
        this(read, FileVersion.MAX_BYTES);
    }

    private SimilarityMeter(ReadContext read, long maxFileBytes) {
        this.read = read;
        this.memory = new ScopedClaim(read.memory());
        this.maxFileBytes = maxFileBytes;
    }

    /** A meter that passes over no file for its size. So all its answers are Git's, unless it ends up {@link #isExhausted exhausted}. */
    public static SimilarityMeter forAnySize(ReadContext read) {
        return new SimilarityMeter(read, Long.MAX_VALUE);
    }

    /** The similarity, out of {@link Fingerprint#SAME}. It is 0 past the limits, or if the sizes alone show it to be under half. */
    int between(FileVersion from, FileVersion to) throws IOException {
        if (from.type() != FileMode.TYPE_FILE || to.type() != FileMode.TYPE_FILE || isExhausted()) {
            return 0;
        }
        long fromSize = size(from);
        long toSize = size(to);
        long larger = Math.max(fromSize, toSize);
        if (larger > maxFileBytes || larger > 2 * Math.min(fromSize, toSize)) {
            return 0;
        }
        if (larger > MAX_READ_BYTES) {
            readBytes += larger;
            return 0;
        }
        if (tables == null) {
            memory.take(2L * Fingerprint.Table.BYTES);
            tables = new Tables(new Fingerprint.Table(), new Fingerprint.Table());
        }
        if (!target.equals(to.id())) {
            fill(tables.target(), to);
            target = to.id();
        }
        read.checkLimit();
        Fingerprint source = fingerprint(from, tables.source());
        comparedPieces += source.size();
        return (int) (source.bytesAlsoIn(tables.target()) * Fingerprint.SAME / Math.max(1, larger));
    }

    void checkLimit() {
        read.checkLimit();
    }

    @Override
    public void close() {
        memory.close();
    }

    public boolean isExhausted() {
        return readBytes > MAX_READ_BYTES || comparedPieces > MAX_COMPARED_PIECES;
    }

    private long size(FileVersion file) throws IOException {
        Long size = sizes.get(file.id());
        if (size == null) {
            size = file.size(read.reader());
            sizes.put(file.id(), size);
        }
        return size;
    }

    private Fingerprint fingerprint(FileVersion file, Fingerprint.Table table) throws IOException {
        Fingerprint fingerprint = sources.get(file.id());
        if (fingerprint == null) {
            fill(table, file);
            fingerprint = table.fingerprint();
            if (cachedBytes + fingerprint.bytesInMemory() <= MAX_CACHED_BYTES) {
                memory.take(fingerprint.bytesInMemory());
                cachedBytes += fingerprint.bytesInMemory();
                sources.put(file.id(), fingerprint);
            }
        }
        return fingerprint;
    }

    private void fill(Fingerprint.Table table, FileVersion file) throws IOException {
        long size = size(file);
        readBytes += size;
        try (ScopedClaim forContent = new ScopedClaim(read.memory())) {
            forContent.take(size);
            table.fill(file.open(read.reader()).getCachedBytes((int) MAX_READ_BYTES));
        }
    }
}
