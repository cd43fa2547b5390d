package dev.holdfast.disk.pack;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.Damage;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Cause;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * One pack of an open replica. Its index is checked when it is loaded, and is rebuilt from the pack if it is damaged, gone
 * or another pack's. Damage to the pack itself is remembered here, until the pack passes verification. Thread-safe.
 */
public final class StoredPack {
    /** The sizes of larger entries are remembered, since checking one means reading all of it. */
    private static final long LARGE_ENTRY = 1 << 20;

    private final Home home;
    private final String name;
    private final PackKind kind;
    private final boolean hasBitmaps;
    private final Map<ObjectId, Long> largeSizes = new ConcurrentHashMap<>();

    /** Guarded by {@link Home#files}, whose moves change it. */
    private Path directory;

    private volatile @Nullable ObjectId checksum;
    private volatile @Nullable String damage;
    private volatile SoftReference<@Nullable CheckedIndex> loaded = new SoftReference<>(null);

    /** Guarded by this. */
    private @Nullable Rebuild rebuild;

    /**
     * What a replica's packs share.
     *
     * @param files its monitor is held while files move
     * @param patience how long short work waits for an index, from when its rebuild began
     * @param onRebuilt tells JGit to read the indexes again
     */
    record Home(
            RepositoryId id,
            PackFiles files,
            PackList list,
            PackResources resources,
            Duration patience,
            Runnable onRebuilt) {}

    /** {@code done} gives false if the pack is too damaged to be indexed. */
    private record Rebuild(Future<Boolean> done, long startedAt) {}

    /** The checksum is null for a pack that the {@link PackList} lacks. */
    StoredPack(Home home, Path pack, @Nullable ObjectId checksum) {
        this.home = home;
        this.name = pack.getFileName().toString();
        this.kind = PackKind.of(pack);
        this.hasBitmaps = kind == PackKind.BASE || Files.exists(PackFiles.part(pack, PackFiles.BITMAP));
        this.directory = requireNonNull(pack.getParent());
        this.checksum = checksum;
    }

    public String name() {
        return name;
    }

    public PackKind kind() {
        return kind;
    }

    /** The base should have bitmaps, and so may the one pack of a replica that has no base yet. */
    public boolean hasBitmaps() {
        return hasBitmaps;
    }

    Optional<ObjectId> checksum() {
        return Optional.ofNullable(checksum);
    }

    /** Without an extension. */
    Path path() {
        synchronized (home.files()) {
            return directory.resolve(name);
        }
    }

    /** The caller has moved the files, and still holds the monitor of {@link Home#files}. */
    void movedTo(Path newDirectory) {
        directory = newDirectory;
    }

    public long bytes() {
        synchronized (home.files()) {
            return PackFiles.part(path(), PackFiles.PACK).toFile().length();
        }
    }

    public boolean hasFiles() {
        synchronized (home.files()) {
            return Stream.of(PackFiles.PACK, PackFiles.INDEX)
                    .anyMatch(extension -> Files.exists(PackFiles.part(path(), extension)));
        }
    }

    /** Empty if the pack has no such file. An open file can be read even after housekeeping has removed it. */
    public Optional<FileChannel> open(String extension) throws IOException {
        synchronized (home.files()) {
            return DurableFiles.openIfThere(PackFiles.part(path(), extension));
        }
    }

    /** Puts a synced file in the place of the pack's index or bitmaps. */
    public void replace(String extension, Path file) throws IOException {
        synchronized (home.files()) {
            DurableFiles.move(file, PackFiles.part(path(), extension));
        }
    }

    /** Empty if there is no index and the pack is too damaged to give one. While a rebuild lasts, it fails as {@code unavailable}. */
    public Optional<CheckedIndex> index() throws IOException {
        return index(home.patience());
    }

    public Optional<CheckedIndex> index(Duration patience) throws IOException {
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

    public CheckedIndex requireIndex() throws IOException {
        return index().orElseThrow(() -> damaged("cannot be indexed"));
    }

    /** The caller closes them. */
    public PackEntries entries() throws IOException {
        CheckedIndex index = requireIndex();
        return new PackEntries(open(PackFiles.PACK).orElseThrow(() -> damaged("is gone")), index);
    }

    /** Fails unless the pack's copy of the object can be read. */
    public void requireIntact(AnyObjectId id) throws IOException {
        try (PackEntries entries = entries()) {
            if (!entries.hasRightEnds()
                    || !entries.intactWithBases(entries.index().placeOf(id))) {
                throw damagedAt(id);
            }
        }
    }

    /** The size of an object that the pack holds. No checksum of the object's own covers that, unless all of it is built. */
    public long sizeOf(AnyObjectId id) throws IOException {
        Long known = largeSizes.get(id);
        if (known != null) {
            return known;
        }
        try (PackEntries entries = entries()) {
            int place = entries.index().placeOf(id);
            if (!entries.intact(place)) {
                throw damagedAt(id);
            }
            long size = entries.objectSize(place);
            if (size > LARGE_ENTRY) {
                largeSizes.put(id.copy(), size);
            }
            return size;
        }
    }

    /** What is known to be wrong with the pack. */
    public Optional<Damage> damage() {
        return Optional.ofNullable(damage)
                .map(finding -> new Damage(ReplicaState.CORRUPT, home.id(), name + PackFiles.PACK + " " + finding));
    }

    /** Remembers a finding, such as "is gone", and gives the failure to throw. */
    public Damage damaged(String finding) {
        damage = Objects.requireNonNullElse(damage, finding);
        return damage().orElseThrow();
    }

    public Damage damagedAt(AnyObjectId id) {
        return damaged("has a damaged copy of " + id.name());
    }

    /** Looks at the files again, which may have been damaged since they were loaded. */
    public synchronized void recheck() throws IOException {
        CheckedIndex index = loaded.get();
        if (index != null && !Checksums.of(open(PackFiles.INDEX)).equals(Optional.of(index.checksum()))) {
            loaded = new SoftReference<>(null);
        } else if (index != null) {
            checkEnds(index);
        }
    }

    /**
     * Hashes every object, adds what they refer to to {@code links}, and puts a wrong index right. What it finds replaces what was
     * known of damage, since an operator may have put good files back.
     */
    public void verify(TypedObjectSet links) throws IOException {
        Optional<PackScan> scan = scan(links);
        if (scan.isPresent()) {
            if (readIndex().filter(scan.get()::matches).isEmpty()) {
                reindex(scan.get());
            }
            if (damage != null) {
                forgetIndex();
                damage = null;
            }
        }
    }

    /** For a pack whose files have been moved to {@code holdfast-damaged}. */
    void noteSetAside() {
        damage = "was damaged, and is kept in " + PackFiles.DAMAGED;
        forgetIndex();
    }

    private synchronized void forgetIndex() {
        loaded = new SoftReference<>(null);
        if (rebuild != null && rebuild.done().isDone()) {
            rebuild = null;
        }
    }

    /** Empty if the pack is damaged, which is then remembered. */
    private Optional<PackScan> scan(TypedObjectSet links) throws IOException {
        Optional<FileChannel> opened = open(PackFiles.PACK);
        if (opened.isEmpty()) {
            damaged("is gone");
            return Optional.empty();
        }
        try (FileChannel file = opened.get()) {
            if (checksum != null && !Checksums.trailer(file).equals(checksum)) {
                throw new CorruptObjectException("it does not end in the checksum that it had");
            }
            return Optional.of(PackScan.of(file, links, home.resources()));
        } catch (CorruptObjectException e) {
            damaged("is damaged (" + e.getMessage() + ")");
            return Optional.empty();
        }
    }

    private void reindex(PackScan scan) throws IOException {
        try (ScratchDirectory work = home.files().scratch()) {
            Path file = work.directory().resolve(name + PackFiles.INDEX);
            home.resources().disk().write(file, scan::writeIndex);
            replace(PackFiles.INDEX, file);
        }
        loaded = new SoftReference<>(null);
        home.resources().reportRebuild(home.id(), "index", name + PackFiles.INDEX);
        home.onRebuilt().run();
    }

    /** Null if a rebuild has begun. */
    private @Nullable CheckedIndex load() throws IOException {
        CheckedIndex index = loaded.get();
        if (index != null) {
            return index;
        }
        index = readIndex().orElse(null);
        if (index == null) {
            rebuild = new Rebuild(home.resources().inBackground(this::rebuildIndex), System.nanoTime());
            return null;
        }
        if (checksum == null) {
            checksum = index.packChecksum();
            home.list().add(name, index.packChecksum());
        }
        checkEnds(index);
        loaded = new SoftReference<>(index);
        return index;
    }

    private Optional<CheckedIndex> readIndex() throws IOException {
        Optional<FileChannel> opened = open(PackFiles.INDEX);
        if (opened.isEmpty()) {
            return Optional.empty();
        }
        try (FileChannel file = opened.get()) {
            return CheckedIndex.read(file)
                    .filter(index -> checksum == null || index.packChecksum().equals(checksum));
        }
    }

    private void checkEnds(CheckedIndex index) throws IOException {
        Optional<FileChannel> opened = open(PackFiles.PACK);
        if (opened.isEmpty()) {
            damaged("is gone");
            return;
        }
        try (PackEntries entries = new PackEntries(opened.get(), index)) {
            if (!entries.hasRightEnds()) {
                damaged("is cut short, damaged at an end, or another pack");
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

    /** Tells whether there is an index now. A rebuild that found the pack damaged is remembered, so that it is not tried again and again. */
    private boolean await(Rebuild running, Duration patience) throws IOException {
        boolean remember = false;
        try {
            boolean indexed =
                    PackResources.result(running.done(), patience.minusNanos(System.nanoTime() - running.startedAt()));
            remember = !indexed;
            return indexed;
        } catch (TimeoutException e) {
            remember = true;
            throw Cause.UNAVAILABLE.because(
                    "A damaged index of repository " + home.id() + " is being rebuilt. Try again shortly.");
        } finally {
            synchronized (this) {
                if (!remember && running.equals(rebuild)) {
                    rebuild = null;
                }
            }
        }
    }
}
