package dev.holdfast.feature.history.diff;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/** Measures how alike files are, for one diff, in bounded time and memory. Not thread-safe. */
final class SimilarityMeter {
    private static final Duration TIME_LIMIT = Duration.ofSeconds(3);
    private static final int MAX_CACHED_BYTES = 4 << 20;

    private final long deadline = System.nanoTime() + TIME_LIMIT.toNanos();
    private final Map<ObjectId, Long> sizes = new HashMap<>();
    private final Map<ObjectId, Fingerprint> fingerprints = new HashMap<>();
    private final ObjectReader reader;
    private int cachedBytes;

    SimilarityMeter(ObjectReader reader) {
        this.reader = reader;
    }

    /** The similarity, out of {@link Fingerprint#SAME}. It is 0 once time is up, or if the sizes alone show it to be under half. */
    int between(FileVersion a, FileVersion b) throws IOException {
        if (a.type() != FileMode.TYPE_FILE || b.type() != FileMode.TYPE_FILE || System.nanoTime() - deadline > 0) {
            return 0;
        }
        long larger = Math.max(size(a), size(b));
        if (larger > FileVersion.MAX_BYTES || larger > 2 * Math.min(size(a), size(b))) {
            return 0;
        }
        return fingerprint(a).similarity(fingerprint(b));
    }

    private long size(FileVersion file) throws IOException {
        Long size = sizes.get(file.id());
        if (size == null) {
            size = file.size(reader);
            sizes.put(file.id(), size);
        }
        return size;
    }

    private Fingerprint fingerprint(FileVersion file) throws IOException {
        Fingerprint fingerprint = fingerprints.get(file.id());
        if (fingerprint == null) {
            fingerprint = Fingerprint.of(file.content(reader));
            if (cachedBytes + fingerprint.bytesInMemory() <= MAX_CACHED_BYTES) {
                cachedBytes += fingerprint.bytesInMemory();
                fingerprints.put(file.id(), fingerprint);
            }
        }
        return fingerprint;
    }
}
