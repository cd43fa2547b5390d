package dev.holdfast.disk.replica;

import java.io.IOException;
import java.util.function.LongSupplier;
import org.apache.commons.io.function.IOSupplier;

/**
 * How many bytes of a replica's packs count against a quota. A repack installs its new packs before it retires the old ones, and no write
 * may be refused for that moment's double size. So while one runs, only the packs that arrive add to the count. Thread-safe.
 */
public final class PackUsage {
    private final LongSupplier packBytes;
    private int repacks;

    /** The size when the running repack began, plus what has arrived since. */
    private long withoutRepack;

    PackUsage(LongSupplier packBytes) {
        this.packBytes = packBytes;
    }

    public synchronized long bytes() {
        return repacks == 0 ? packBytes.getAsLong() : Math.min(withoutRepack, packBytes.getAsLong());
    }

    public synchronized void noteArrival(long bytes) {
        withoutRepack += bytes;
    }

    /** Runs work that replaces packs by others. */
    public <T> T whileRepacking(IOSupplier<T> repack) throws IOException {
        synchronized (this) {
            withoutRepack = bytes();
            repacks++;
        }
        try {
            return repack.get();
        } finally {
            synchronized (this) {
                repacks--;
            }
        }
    }
}
