package dev.holdfast.disk.pack;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.HardLinks;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * One pack of an open replica, whose files housekeeping may move while they are read. Damage to the pack is remembered here until the pack
 * passes verification. Damage to its index is repaired by the {@link IndexLoader}. Thread-safe.
 */
public final class StoredPack {
    /** The sizes of larger objects are cached, because checking an entry's CRC means reading the whole entry. */
    private static final long LARGE_OBJECT = 1 << 20;

    private final Context context;
    private final String name;
    private final PackKind kind;
    private final boolean hasBitmaps;
    private final IndexLoader indexLoader;
    private final Map<ObjectId, Long> largeSizes = new ConcurrentHashMap<>();

    /** Guarded by the monitor of {@link Context#files}. */
    private Path directory;

    private volatile @Nullable String damage;

    /**
     * What all packs of one replica share.
     *
     * @param files the replica's pack files, whose monitor is held while they move
     * @param patience how long short work waits for an index, counted from the start of its rebuild
     * @param onRebuilt is run after an index has been rebuilt
     */
    record Context(
            RepositoryId id,
            PackFiles files,
            PackList list,
            PackResources resources,
            Duration patience,
            Runnable onRebuilt) {}

    /** The checksum is null for a pack that is not in the {@link PackList}. */
    StoredPack(Context context, Path pack, @Nullable ObjectId checksum) {
        this.context = context;
        this.name = pack.getFileName().toString();
        this.kind = PackKind.of(pack);
        this.hasBitmaps = kind == PackKind.BASE || Files.exists(PackFiles.part(pack, PackFiles.BITMAP));
        this.directory = requireNonNull(pack.getParent());
        this.indexLoader = new IndexLoader(this, context, checksum);
    }

    public String name() {
        return name;
    }

    public PackKind kind() {
        return kind;
    }

    /** Whether the pack should have bitmaps. A base pack should, and so may the only pack of a replica that has no base yet. */
    public boolean hasBitmaps() {
        return hasBitmaps;
    }

    /** The checksum that the pack should have, if that is known. */
    public Optional<ObjectId> checksum() {
        return indexLoader.packChecksum();
    }

    /** The pack's current path, without an extension. */
    Path path() {
        synchronized (context.files()) {
            return directory.resolve(name);
        }
    }

    /** Records a move of the files. The caller made the move, and still holds the monitor of {@link Context#files}. */
    void movedTo(Path newDirectory) {
        directory = newDirectory;
    }

    public long bytes() {
        synchronized (context.files()) {
            return PackFiles.part(path(), PackFiles.PACK).toFile().length();
        }
    }

    /** Whether another directory has a hard link to the pack file, so that removing the pack here would free no space. */
    public boolean isShared() throws IOException {
        synchronized (context.files()) {
            return HardLinks.isShared(PackFiles.part(path(), PackFiles.PACK));
        }
    }

    /** Empty if the pack lacks the file. */
    public Optional<HardLinks.Inode> inode(String extension) throws IOException {
        synchronized (context.files()) {
            return HardLinks.inode(PackFiles.part(path(), extension));
        }
    }

    /** Gives one of the pack's files a second name, wherever housekeeping has moved the pack. It is copied if it cannot be linked. */
    public void linkOrCopy(String extension, Path to, Disk disk) throws IOException {
        FileChannel source;
        synchronized (context.files()) {
            Path file = PackFiles.part(path(), extension);
            if (HardLinks.link(file, to)) {
                return;
            }
            source = FileChannel.open(file);
        }
        HardLinks.copy(source, to, disk);
    }

    public boolean hasFiles() {
        synchronized (context.files()) {
            return Stream.of(PackFiles.PACK, PackFiles.INDEX)
                    .anyMatch(extension -> Files.exists(PackFiles.part(path(), extension)));
        }
    }

    /** Opens one of the pack's files, if it exists. An open file stays readable even after housekeeping has deleted it. */
    public Optional<FileChannel> open(String extension) throws IOException {
        synchronized (context.files()) {
            return DurableFiles.openIfThere(PackFiles.part(path(), extension));
        }
    }

    /** Replaces one of the pack's files by a file that is already synced. The pack file's checksum must stay the same. */
    public void replace(String extension, Path file) throws IOException {
        synchronized (context.files()) {
            DurableFiles.move(file, PackFiles.part(path(), extension));
        }
    }

    /** The index, or empty if the pack is too damaged to be indexed. Fails as {@code unavailable} if a rebuild takes too long. */
    public Optional<CheckedIndex> index() throws IOException {
        return index(context.patience());
    }

    public Optional<CheckedIndex> index(Duration patience) throws IOException {
        return indexLoader.get(patience);
    }

    public CheckedIndex requireIndex() throws IOException {
        return index().orElseThrow(() -> damaged("cannot be indexed"));
    }

    /** Opens the pack file. The caller closes the result. */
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

    /** The size of an object in this pack. The entry's CRC is checked, since checking the hash would mean building the object. */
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
            if (size > LARGE_OBJECT) {
                largeSizes.put(id.copy(), size);
            }
            return size;
        }
    }

    /** What is known to be wrong with the pack. */
    public Optional<Damage> damage() {
        return Optional.ofNullable(damage)
                .map(finding -> new Damage(ReplicaState.CORRUPT, context.id(), name + PackFiles.PACK + " " + finding));
    }

    /** Records a finding, such as "is gone", unless an earlier one is known. Returns the failure to throw. */
    public Damage damaged(String finding) {
        damage = Objects.requireNonNullElse(damage, finding);
        return damage().orElseThrow();
    }

    public Damage damagedAt(AnyObjectId id) {
        return damaged("has a damaged copy of " + id.name());
    }

    /** Checks the index file and both ends of the pack again, since they may have been damaged after they were loaded. */
    public void recheck() throws IOException {
        indexLoader.recheck();
    }

    /**
     * Hashes every object, adds their links to {@code links}, and rebuilds a wrong index. A pack that passes no longer
     * counts as damaged, since an operator may have put good files back.
     */
    public void verify(TypedObjectSet links) throws IOException {
        if (indexLoader.verify(links) && damage != null) {
            indexLoader.forget();
            damage = null;
        }
    }

    /** Records that the pack's files have been moved to {@code holdfast-damaged}. */
    void noteSetAside() {
        damage = "was damaged, and is kept in " + PackFiles.DAMAGED;
        indexLoader.forget();
    }
}
