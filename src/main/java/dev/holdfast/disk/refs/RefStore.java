package dev.holdfast.disk.refs;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.disk.Stamp;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * A replica's refs, with a cached snapshot of those that clients see. PostgreSQL has the true values, so the refs are simply marked as
 * damaged when reading or writing them fails, unless the disk is full, or when they do not match the stamp's {@link RefDigest}. The next
 * convergence then writes them anew.
 */
public final class RefStore {
    private static final Logger LOG = Logger.getLogger(RefStore.class);

    private final RefDirectory directory;
    private final ReplicaLock lock;
    private final Supplier<Stamp> stamp;
    private final Supplier<ObjectReader> objects;
    private final ReplicaLock.Step onDamage;
    private volatile @Nullable NavigableMap<String, Ref> visible;
    private volatile String head = "";
    private volatile boolean damaged;
    private boolean closed;

    public RefStore(
            Path directory,
            Disk disk,
            ReplicaLock lock,
            Supplier<Stamp> stamp,
            Supplier<ObjectReader> objects,
            ReplicaLock.Step onDamage) {
        this.stamp = stamp;
        this.objects = objects;
        this.directory = new RefDirectory(directory, disk, objects);
        this.lock = lock;
        this.onDamage = onDamage;
    }

    /**
     * The refs that clients see: all but HEAD and the keep-around refs, peeled and checked against the digest. The cost does not depend on
     * the number of keep-around refs. Fails while the refs are being compared with PostgreSQL's.
     */
    public NavigableMap<String, Ref> visible() throws IOException {
        NavigableMap<String, Ref> known = visible;
        return known != null ? known : locked(this::readTrusted);
    }

    /** Like {@link #visible}, but while the refs are not {@linkplain #trusted trusted}, returns them unchecked instead of failing. */
    public NavigableMap<String, Ref> asFound() throws IOException {
        NavigableMap<String, Ref> known = visible;
        return known != null ? known : locked(this::readVisible);
    }

    /** Reads the refs from disk again, and returns whether they match the digest, which also covers their peeled values. */
    public boolean recheck() throws IOException {
        return lock.hold(() -> {
            forget();
            try {
                asFound();
            } catch (IOException e) {
                if (!damaged) {
                    throw e;
                }
            }
            return !damaged;
        });
    }

    public boolean trusted() {
        return stamp.get().refs() != Stamp.Refs.UNCHECKED;
    }

    /** Whether a ref or a pin points at one of these objects. */
    public boolean pointsAtAny(Collection<Sha> shas) throws IOException {
        Set<ObjectId> objects = shas.stream().map(Sha::objectId).collect(Collectors.toSet());
        String[] pins =
                shas.stream().map(sha -> RefName.keepAround(sha).value()).toArray(String[]::new);
        return visible().values().stream().map(Ref::getObjectId).anyMatch(objects::contains)
                || locked(() -> directory.hasAny(pins));
    }

    public Map<RefName, Sha> withPrefix(String prefix) throws IOException {
        return values(locked(() -> directory.withPrefix(prefix)));
    }

    public static Map<RefName, Sha> values(Collection<Ref> refs) {
        Map<RefName, Sha> values = new HashMap<>();
        refs.forEach(ref -> values.put(new RefName(ref.getName()), Sha.of(requireNonNull(ref.getObjectId()))));
        return values;
    }

    /** Sets refs to these values, whatever their old values were. An empty value deletes the ref. */
    public void set(Map<RefName, Optional<Sha>> values) throws IOException {
        try (ObjectReader reader = objects.get()) {
            set(values, new TagPeeler(reader));
        }
    }

    public void set(Map<RefName, Optional<Sha>> values, TagPeeler peeler) throws IOException {
        change(() -> {
            if (!values.keySet().stream().allMatch(RefName::reserved)) {
                visible = null;
            }
            directory.write(values, peeler);
        });
    }

    /**
     * Fails unless this many new refs would leave the disk's reserve free. Call this before Commit: a replica that cannot apply a committed
     * write cannot serve.
     */
    public void requireRoomFor(int refs) {
        directory.requireRoomFor(refs);
    }

    public void pointHeadAt(String branch) throws IOException {
        if (!branch.equals(head)) {
            change(() -> {
                directory.pointHeadAt(branch);
                head = branch;
            });
        }
    }

    /** Whether the refs were found damaged since they were last {@linkplain #resetIfDamaged reset}. */
    public boolean damaged() {
        return damaged;
    }

    public void compact() throws IOException {
        change(directory::compact);
    }

    public FileRepository git() throws IOException {
        FileRepository open = directory.repositoryIfOpen();
        return open != null ? open : locked(directory::repository);
    }

    public void resetIfDamaged() throws IOException {
        if (damaged) {
            forget();
            directory.clear();
            damaged = false;
        }
    }

    public void sync() throws IOException {
        directory.sync();
    }

    public void close() {
        closed = true;
        forget();
    }

    private void forget() {
        directory.close();
        visible = null;
        head = "";
    }

    private NavigableMap<String, Ref> readTrusted() throws IOException {
        if (!trusted()) {
            throw Cause.UNAVAILABLE.because("The refs of a replica of repository "
                    + stamp.get().id() + " are being checked. Try again shortly.");
        }
        return readVisible();
    }

    private NavigableMap<String, Ref> readVisible() throws IOException {
        NavigableMap<String, Ref> refs = new TreeMap<>();
        try (ObjectReader reader = objects.get()) {
            TagPeeler peeler = new TagPeeler(reader);
            for (Ref ref : directory.allButKeepAround()) {
                // An absent object is no failure here: the digest reveals a damaged ref, and a read a damaged pack.
                ObjectId value = requireNonNull(ref.getObjectId());
                String name = ref.getName();
                refs.put(name, ref.isPeeled() || !reader.has(value) ? ref : peeler.ref(new RefName(name), value));
            }
        }
        NavigableMap<String, Ref> snapshot = Collections.unmodifiableNavigableMap(refs);
        if (trusted()) {
            Stamp expected = stamp.get();
            if (RefDigest.of(refs.values()) != expected.digest()) {
                LOG.warnf("The refs of repository %s on this disk are damaged, and are written anew", expected.id());
                throw new IOException("its refs are damaged");
            }
            visible = snapshot;
        }
        return snapshot;
    }

    private void change(ReplicaLock.Step step) throws IOException {
        locked(step.asCallable());
    }

    /** Runs work under the replica's lock, and decides whether a failure of the work means that the refs are damaged. */
    private <T> T locked(Callable<T> work) throws IOException {
        return lock.hold(() -> {
            if (closed) {
                throw new IOException("its replica was replaced meanwhile");
            }
            try {
                return work.call();
            } catch (MissingObjectException | Problem notRefDamage) {
                throw notRefDamage;
            } catch (OutOfMemoryError e) {
                // A damaged length field in a reftable can make JGit allocate any amount.
                if (directory.isReftable()) {
                    damaged = true;
                    onDamage.run();
                }
                throw e;
            } catch (IOException | RuntimeException e) {
                // A full disk leaves reftables unchanged. In the files format, it may leave a batch half written.
                boolean full = Disk.saysFull(e);
                damaged |= !full;
                if (!full || !directory.isReftable()) {
                    onDamage.run();
                }
                throw new IOException(e.getMessage(), e);
            }
        });
    }
}
