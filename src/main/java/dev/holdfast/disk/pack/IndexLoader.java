package dev.holdfast.disk.pack;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.platform.errors.Cause;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * Loads and caches the index of one {@link StoredPack}. An index that is damaged, gone or another pack's is rebuilt from the pack in
 * the background, while the callers wait. Damage to the pack itself is reported to the {@link StoredPack}. Thread-safe.
 */
final class IndexLoader {
    private final StoredPack pack;
    private final StoredPack.Context context;
    private volatile @Nullable ObjectId checksum;
    private volatile SoftReference<@Nullable CheckedIndex> loaded = new SoftReference<>(null);

    /** The rebuild that is running, or that found the pack too damaged to be indexed. Guarded by this. */
    private @Nullable Rebuild rebuild;

    /** {@code done} yields false if the pack is too damaged to be indexed. */
    private record Rebuild(Future<Boolean> done, long startedAt) {}

    IndexLoader(StoredPack pack, StoredPack.Context context, @Nullable ObjectId packChecksum) {
        this.pack = pack;
        this.context = context;
        this.checksum = packChecksum;
    }

    /** The checksum that the pack should have. For a pack that was not listed, it is unknown until the index is loaded. */
    Optional<ObjectId> packChecksum() {
        return Optional.ofNullable(checksum);
    }

    Optional<CheckedIndex> get(Duration patience) throws IOException {
        CheckedIndex index = loaded.get();
        while (index == null) {
            Rebuild running;
            synchronized (this) {
                index = rebuild == null ? load() : null;
                running = rebuild;
            }
            if (running != null && !await(running, patience)) {
                return Optional.empty();
            }
        }
        return Optional.of(index);
    }

    synchronized void recheck() throws IOException {
        CheckedIndex index = loaded.get();
        if (index != null && !Checksums.of(pack.open(PackFiles.INDEX)).equals(Optional.of(index.checksum()))) {
            loaded = new SoftReference<>(null);
        } else if (index != null) {
            checkEnds(index);
        }
    }

    /** Scans the pack, and rebuilds the index if the two disagree. Returns whether the pack is intact. */
    boolean verify(TypedObjectSet links) throws IOException {
        Optional<PackScan> scan = scan(links);
        if (scan.isPresent() && readIndex().filter(scan.get()::matches).isEmpty()) {
            reindex(scan.get());
        }
        return scan.isPresent();
    }

    synchronized void forget() {
        loaded = new SoftReference<>(null);
        if (rebuild != null && rebuild.done().isDone()) {
            rebuild = null;
        }
    }

    /** Returns empty if the pack is damaged, and records the damage. */
    private Optional<PackScan> scan(TypedObjectSet links) throws IOException {
        try (FileChannel file = pack.open(PackFiles.PACK).orElse(null)) {
            if (file == null) {
                pack.damaged("is gone");
                return Optional.empty();
            }
            if (checksum != null && !Checksums.trailer(file).equals(checksum)) {
                throw new CorruptObjectException("it does not end in the checksum that it had");
            }
            return Optional.of(PackScan.of(file, links, context.resources()));
        } catch (CorruptObjectException e) {
            pack.damaged("is damaged (" + e.getMessage() + ")");
            return Optional.empty();
        }
    }

    private void reindex(PackScan scan) throws IOException {
        try (ScratchDirectory work = context.files().scratch()) {
            Path file = work.directory().resolve(pack.name() + PackFiles.INDEX);
            context.resources().disk().write(file, scan::writeIndex);
            pack.replace(PackFiles.INDEX, file);
        }
        loaded = new SoftReference<>(null);
        context.resources().reportRebuild(context.id(), "index", pack.name() + PackFiles.INDEX);
        context.onRebuilt().run();
    }

    /** Loads the index. If the file is unusable, starts a rebuild and returns null. The caller holds this monitor. */
    private @Nullable CheckedIndex load() throws IOException {
        CheckedIndex index = loaded.get();
        if (index != null) {
            return index;
        }
        index = readIndex().orElse(null);
        if (index == null) {
            rebuild = new Rebuild(context.resources().inBackground(this::rebuildIndex), System.nanoTime());
            return null;
        }
        if (checksum == null) {
            checksum = index.packChecksum();
            context.list().add(pack.name(), index.packChecksum());
        }
        checkEnds(index);
        loaded = new SoftReference<>(index);
        return index;
    }

    private Optional<CheckedIndex> readIndex() throws IOException {
        return CheckedIndex.read(pack.open(PackFiles.INDEX))
                .filter(index -> checksum == null || index.packChecksum().equals(checksum));
    }

    private void checkEnds(CheckedIndex index) throws IOException {
        try (FileChannel file = pack.open(PackFiles.PACK).orElse(null)) {
            if (file == null) {
                pack.damaged("is gone");
            } else if (!new PackEntries(file, index).hasRightEnds()) {
                pack.damaged("is cut short, damaged at an end, or another pack");
            }
        }
    }

    private boolean rebuildIndex() throws IOException {
        Optional<PackScan> scan = scan(new TypedObjectSet());
        if (scan.isPresent()) {
            reindex(scan.get());
        }
        return scan.isPresent();
    }

    /** Returns whether the rebuild made an index. A rebuild that found the pack damaged is kept, so that it is not repeated. */
    private boolean await(Rebuild running, Duration patience) throws IOException {
        boolean keepRebuild = false;
        try {
            boolean indexed =
                    PackResources.result(running.done(), patience.minusNanos(System.nanoTime() - running.startedAt()));
            keepRebuild = !indexed;
            return indexed;
        } catch (TimeoutException e) {
            keepRebuild = true;
            throw Cause.UNAVAILABLE.because(
                    "A damaged index of repository " + context.id() + " is being rebuilt. Try again shortly.");
        } finally {
            synchronized (this) {
                if (!keepRebuild && running.equals(rebuild)) {
                    rebuild = null;
                }
            }
        }
    }
}
