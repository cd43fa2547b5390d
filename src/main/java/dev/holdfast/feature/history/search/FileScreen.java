package dev.holdfast.feature.history.search;

import dev.holdfast.disk.Damage;
import dev.holdfast.feature.history.ReadContext;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * Rules out files on a second thread, because most of a search's time goes into inflating files that have no hit. The search takes a batch
 * of files from its front, and the screen takes it from its back until the two meet. The search never waits for a verdict. It reads each
 * file that has none, so a busy pool, a lack of memory or a failure here only costs time.
 */
final class FileScreen implements AutoCloseable {
    private static final int MAX_FILE_BYTES = 1 << 20;

    /** A file, and the copies that building it from deltas takes. JGit's cache of delta bases is soft, so it is not claimed. */
    private static final int MEMORY = 4 * MAX_FILE_BYTES;

    private final ObjectReader reader;
    private final LineFinder finder;
    private final Executor threads;
    private final boolean active;
    private volatile Batch batch = new Batch(List.of());

    private @Nullable Damage damage;

    private static final class Batch {
        final List<ObjectId> files;
        final Set<ObjectId> withoutHits = ConcurrentHashMap.newKeySet();

        /** The index of the file that the search has come to. */
        volatile int reached;

        Batch(List<ObjectId> files) {
            this.files = files;
        }
    }

    /** The finder becomes the screen's own. */
    FileScreen(ReadContext read, LineFinder finder, Executor threads) {
        this.threads = threads;
        this.reader = read.reader().newReader();
        this.finder = finder;
        this.active = finder.hasLiterals() && read.memory().takeIfFree(MEMORY);
    }

    void begin(List<ObjectId> files) {
        Batch next = new Batch(files);
        batch = next;
        if (active && files.size() > 1) {
            threads.execute(() -> screen(next));
        }
    }

    /** Tells the screen that the search has come to this file of the batch, and returns whether it can skip it. */
    boolean rulesOut(int index) {
        batch.reached = index;
        return batch.withoutHits.contains(batch.files.get(index));
    }

    /** Waits for the one file that is being screened, so that nothing uses the replica after the read. Passes on damage that was met. */
    @Override
    public void close() {
        batch = new Batch(List.of());
        synchronized (this) {
            reader.close();
            if (damage != null) {
                throw damage;
            }
        }
    }

    private synchronized void screen(Batch mine) {
        try {
            for (int i = mine.files.size() - 1; batch == mine && i > mine.reached; i--) {
                ObjectId file = mine.files.get(i);
                if (reader.isNotLargerThan(file, Constants.OBJ_BLOB, MAX_FILE_BYTES)) {
                    byte[] bytes = reader.open(file, Constants.OBJ_BLOB).getCachedBytes();
                    finder.reset(bytes, 0, bytes.length);
                    if (!finder.next()) {
                        mine.withoutHits.add(file);
                    }
                }
            }
        } catch (Damage found) {
            damage = found;
        } catch (IOException | RuntimeException ignored) {
            // If the page needs this file, the search reads it itself, and meets the same failure.
        }
    }
}
