package dev.holdfast.disk.replica;

import dev.holdfast.disk.DamageNotes;
import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.refs.RefDigest;
import dev.holdfast.disk.refs.RefStore;
import dev.holdfast.disk.refs.TagPeeler;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.model.Version;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.io.function.IOFunction;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * One open replica on this node's disk: a bare repository and its {@link Stamp}. Every method may block. Thread-safe.
 *
 * <p>Refs are written without syncing, and before the stamp that names their generation. After a crash between the two, applying the same
 * changes again repairs the refs. The stamp says {@code unsynced} from the first write until the replica is closed, so after any unclean
 * stop the refs are compared with PostgreSQL's.
 */
public final class OpenReplica {
    private final Path directory;
    private final ReplicaLock lock;
    private final FileChannel stampFile;
    private final @Nullable Object stampFileKey;
    private final WriteHolds writeHolds = new WriteHolds();
    private final PackUsage usage = new PackUsage(
            () -> objects().packs().all().stream().mapToLong(StoredPack::bytes).sum());
    private final ObjectStore objects;
    private final RefStore refs;
    private volatile Stamp stamp;

    OpenReplica(Path directory, Stamp found, ReplicaLock lock, PackResources resources, DamageNotes notes)
            throws IOException {
        this.directory = directory;
        this.lock = lock;
        this.stamp = found.refs() == Stamp.Refs.UNSYNCED ? found.with(Stamp.Refs.UNCHECKED) : found;
        ReplicaLock.Step onDamage = () -> restamp(Stamp.Refs.UNCHECKED);
        this.refs = new RefStore(
                directory, resources.disk(), lock, this::stamp, () -> objects().reader(), onDamage);
        this.objects = new ObjectStore(
                found.id(), new PackSet(found, directory, resources, notes, lock.patience()), resources, refs, lock);
        this.stampFileKey = readStampFileKey();
        this.stampFile = FileChannel.open(directory.resolve(Stamp.FILE), StandardOpenOption.WRITE);
    }

    public Path directory() {
        return directory;
    }

    public Stamp stamp() {
        return stamp;
    }

    /** For reading objects through JGit, checked as by {@link ObjectStore#reader}. Only {@link #refs} sees ref transactions whole. */
    public FileRepository git() throws IOException {
        return refs.git();
    }

    public ObjectStore objects() {
        return objects;
    }

    public RefStore refs() {
        return refs;
    }

    public WriteHolds writeHolds() {
        return writeHolds;
    }

    public PackUsage usage() {
        return usage;
    }

    public ReplicaLock lock() {
        return lock;
    }

    /** Whether the replica's refs are known to be exactly those of {@code version}. */
    public boolean isAt(Version version) {
        Stamp now = stamp;
        return now.refs() != Stamp.Refs.UNCHECKED && now.version().equals(version);
    }

    /** Moves to a later version in one ref transaction. Does nothing and returns false if not at {@code from} or lacking an object. */
    public boolean advance(Version from, Version to, List<RefChange> changes) throws IOException {
        return lock.hold(() ->
                isAt(from) && writeRefs(to, changes, peeler -> RefDigest.after(stamp.digest(), changes, peeler)));
    }

    /** Stops the replica from serving until {@link #finishRebuild}, and clears its refs if they cannot be read. */
    public void beginRebuild() throws IOException {
        lock.run(() -> {
            restamp(Stamp.Refs.UNCHECKED);
            if (refs.damaged()) {
                restamp(stamp.withoutRefs());
                refs.resetIfDamaged();
            }
        });
    }

    /** Applies the changes made since the rebuild began, and lets the replica serve again. Returns false if an object is lacking. */
    public boolean finishRebuild(Version version, List<RefChange> changes) throws IOException {
        return lock.hold(() -> writeRefs(
                version, changes, peeler -> RefDigest.ofRepeeled(refs.asFound().values(), peeler)));
    }

    /** Whether the directory is still the one that was opened. A replaced directory has another stamp file. */
    boolean stillThere() throws IOException {
        try {
            return Objects.equals(stampFileKey, readStampFileKey());
        } catch (NoSuchFileException gone) {
            return false;
        }
    }

    void close() throws IOException {
        try {
            if (stamp.refs() == Stamp.Refs.UNSYNCED && stillThere()) {
                refs.sync();
                restamp(Stamp.Refs.SYNCED);
            }
        } finally {
            abandon();
        }
    }

    /** Closes the replica's files without syncing. Whoever still uses this instance can no longer change the replica. */
    void abandon() throws IOException {
        objects.close();
        refs.close();
        stampFile.close();
    }

    private boolean writeRefs(Version version, List<RefChange> changes, IOFunction<TagPeeler, Long> digest)
            throws IOException {
        Map<RefName, Optional<Sha>> values = RefChange.finalValues(changes);
        List<Sha> targets = values.values().stream().flatMap(Optional::stream).toList();
        if (!objects.unindexed(targets).isEmpty()) {
            return false;
        }
        if (stamp.refs() == Stamp.Refs.SYNCED) {
            restamp(Stamp.Refs.UNSYNCED);
        }
        try (ObjectReader reader = objects.unmeteredReader()) {
            TagPeeler peeler = new TagPeeler(reader);
            refs.set(values, peeler);
            if (stamp.partial()) {
                refs.sync();
            }
            restamp(stamp.at(version, digest.apply(peeler)));
        }
        return true;
    }

    private void restamp(Stamp.Refs trust) throws IOException {
        restamp(stamp.with(trust));
    }

    private void restamp(Stamp next) throws IOException {
        Stamp before = stamp;
        stampFile.write(ByteBuffer.wrap(next.bytes()), 0);
        stamp = next;
        if (before.refs() == Stamp.Refs.SYNCED || before.partial() != next.partial()) {
            stampFile.force(false);
        }
    }

    private @Nullable Object readStampFileKey() throws IOException {
        return Files.readAttributes(directory.resolve(Stamp.FILE), BasicFileAttributes.class)
                .fileKey();
    }
}
