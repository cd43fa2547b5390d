package dev.holdfast.disk.refs;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.disk.Stamp;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.api.PackRefsCommand;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.file.FileReftableDatabase;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdRef;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.RefDatabase;
import org.eclipse.jgit.lib.RefUpdate;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * A replica's refs on disk: reftable, or the files of an adopted repository. PostgreSQL has the truth, so any failure
 * here but a full disk marks them as damaged, and the next convergence writes them anew. So do refs that are read without a failure,
 * but do not have the stamp's {@link RefDigest}.
 */
public final class RefStore {
    private static final Logger LOG = Logger.getLogger(RefStore.class);

    private final Path directory;
    private final Disk disk;
    private final ReplicaLock lock;
    private final Supplier<Stamp> stamp;
    private final Supplier<ObjectReader> objects;
    private final ReplicaLock.Step onDamage;
    private volatile @Nullable FileRepository git;
    private volatile @Nullable NavigableMap<String, Ref> visible;
    private volatile Object edition = new Object();
    private volatile String head = "";
    private volatile boolean damaged;
    private volatile boolean reftable;
    private boolean closed;
    /** Whether there are tables that JGit has yet to be told of. A run of pins never needs it to read them. */
    private boolean unread;

    public RefStore(
            Path directory,
            Disk disk,
            ReplicaLock lock,
            Supplier<Stamp> stamp,
            Supplier<ObjectReader> objects,
            ReplicaLock.Step onDamage) {
        this.stamp = stamp;
        this.objects = objects;
        this.directory = directory;
        this.disk = disk;
        this.lock = lock;
        this.onDamage = onDamage;
    }

    /**
     * Every ref but HEAD and the keep-around refs, peeled and checked. Its cost does not depend on how many of those there are. It
     * fails while the refs are being compared with PostgreSQL's.
     */
    public NavigableMap<String, Ref> visible() throws IOException {
        NavigableMap<String, Ref> known = visible;
        return known != null
                ? known
                : guarded(() -> {
                    if (!trusted()) {
                        throw Cause.UNAVAILABLE.because("The refs of a replica of repository "
                                + stamp.get().id() + " are being checked. Try again shortly.");
                    }
                    return readVisible();
                });
    }

    /** As {@link #visible}, but also while the refs are not trusted, and then unchecked. */
    public NavigableMap<String, Ref> asFound() throws IOException {
        NavigableMap<String, Ref> known = visible;
        return known != null ? known : guarded(this::readVisible);
    }

    /** Reads the refs from their files again, and tells whether they have their digest. That also covers what tags peel to. */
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
                || guarded(() -> database().firstExactRef(pins) != null);
    }

    /** Equal for two calls only if {@link #visible} has not changed between them. */
    public Object edition() {
        return edition;
    }

    public Map<RefName, Sha> withPrefix(String prefix) throws IOException {
        return values(guarded(
                () -> reftable() ? database().getRefsByPrefix(prefix) : RefFiles.withPrefix(database(), prefix)));
    }

    public static Map<RefName, Sha> values(Collection<Ref> refs) {
        Map<RefName, Sha> values = new HashMap<>();
        refs.forEach(ref -> values.put(new RefName(ref.getName()), Sha.of(requireNonNull(ref.getObjectId()))));
        return values;
    }

    /** Gives refs these values, whatever they were. Empty deletes. */
    public void set(Map<RefName, Optional<Sha>> values) throws IOException {
        try (ObjectReader reader = objects.get()) {
            set(values, new TagPeeler(reader));
        }
    }

    public void set(Map<RefName, Optional<Sha>> values, TagPeeler peeler) throws IOException {
        guarded(() -> {
            if (!values.keySet().stream().allMatch(RefName::reserved)) {
                forgetVisible();
            }
            if (reftable()) {
                writeTable(values, peeler);
            } else {
                RefFiles.write(git(), values, this::removeStaleLocks);
            }
            return true;
        });
    }

    /**
     * Fails unless so many new refs leave the disk's reserve free. It is asked before Commit, since a committed write must be applied,
     * or the replica could not serve. In the files format, a write may copy all of {@code packed-refs}.
     */
    public void requireRoomFor(int refs) {
        disk.requireRoom((long) ReftableStack.BYTES_PER_REF * refs
                + (reftable()
                        ? 0
                        : directory.resolve(Constants.PACKED_REFS).toFile().length()));
    }

    public void pointHeadAt(String branch) throws IOException {
        if (!branch.equals(head)) {
            guarded(() -> {
                Ref current = database().exactRef(Constants.HEAD);
                if (current == null || !current.getTarget().getName().equals(Constants.R_HEADS + branch)) {
                    removeStaleLocks();
                    RefUpdate update = git().updateRef(Constants.HEAD);
                    update.disableRefLog();
                    update.link(Constants.R_HEADS + branch);
                    sync();
                }
                head = branch;
                return true;
            });
        }
    }

    /** Whether they have failed to be read or written since they were last cleared away. */
    public boolean damaged() {
        return damaged;
    }

    /** Reftables are merged as they are written, and need only what a crash left swept away. Loose refs are packed. */
    public void compact() throws IOException {
        guarded(() -> {
            if (reftable()) {
                ReftableStack.sweep(directory.resolve(Constants.REFTABLE));
            } else {
                requireRoomFor(0);
                database().packRefs(NullProgressMonitor.INSTANCE, new PackRefsCommand(git()).setAll(true));
            }
            return true;
        });
    }

    public FileRepository git() throws IOException {
        FileRepository open = git;
        return open != null ? open : guarded(this::open);
    }

    public void resetIfDamaged() throws IOException {
        if (damaged) {
            forget();
            Path refs = directory.resolve(reftable() ? Constants.REFTABLE : "refs");
            Files.deleteIfExists(directory.resolve(Constants.PACKED_REFS));
            DurableFiles.deleteTree(refs);
            Files.createDirectory(refs);
            damaged = false;
        }
    }

    public void sync() throws IOException {
        for (Path file : files()) {
            DurableFiles.sync(file);
        }
        DurableFiles.sync(directory);
    }

    public void close() {
        closed = true;
        forget();
    }

    private boolean reftable() {
        reftable = reftable
                || FileReftableDatabase.isReftable(directory.toFile())
                || Files.isRegularFile(directory.resolve("refs/heads"));
        return reftable;
    }

    private RefDatabase database() throws IOException {
        RefDatabase database = git().getRefDatabase();
        if (unread) {
            database.refresh();
            unread = false;
        }
        return database;
    }

    private void writeTable(Map<RefName, Optional<Sha>> values, TagPeeler peeler) throws IOException {
        List<Ref> changes = new ArrayList<>();
        for (Map.Entry<RefName, Optional<Sha>> value : values.entrySet()) {
            RefName name = value.getKey();
            Optional<Sha> sha = value.getValue();
            changes.add(
                    sha.isPresent()
                            ? peeler.ref(name, sha.get().objectId())
                            : new ObjectIdRef.Unpeeled(Ref.Storage.NEW, name.value(), null));
        }
        if (!changes.isEmpty()) {
            unread = true;
            ReftableStack.write(directory.resolve(Constants.REFTABLE), changes, disk::hasRoomForFile);
        }
    }

    private FileRepository open() throws IOException {
        FileRepository open = git;
        if (open == null) {
            open = new FileRepository(new FileRepositoryBuilder()
                    .setGitDir(directory.toFile())
                    .setBare()
                    .setup()) {
                @Override
                public ObjectReader newObjectReader() {
                    return objects.get();
                }
            };
            git = open;
        }
        return open;
    }

    private void forget() {
        FileRepository open = git;
        git = null;
        forgetVisible();
        head = "";
        if (open != null) {
            open.close();
        }
    }

    private void forgetVisible() {
        visible = null;
        edition = new Object();
    }

    private NavigableMap<String, Ref> readVisible() throws IOException {
        NavigableMap<String, Ref> refs = new TreeMap<>();
        try (ObjectReader reader = objects.get()) {
            TagPeeler peeler = new TagPeeler(reader);
            for (Ref ref : database().getRefsByPrefixWithExclusions(Constants.R_REFS, Set.of(RefName.KEEP_AROUND))) {
                // A value that is not here is damage to the ref, which the digest shows, or to a pack, which a read of
                // it does.
                ObjectId value = requireNonNull(ref.getObjectId());
                refs.put(
                        ref.getName(),
                        ref.isPeeled() || !reader.has(value) ? ref : peeler.ref(new RefName(ref.getName()), value));
            }
        }
        NavigableMap<String, Ref> snapshot = Collections.unmodifiableNavigableMap(refs);
        if (trusted()) {
            if (RefDigest.of(refs.values()) != stamp.get().digest()) {
                LOG.warnf(
                        "The refs of repository %s on this disk are damaged, and are written anew",
                        stamp.get().id());
                throw new IOException("its refs are damaged");
            }
            visible = snapshot;
        }
        return snapshot;
    }

    /** This process is the only writer, and holds the replica's lock. */
    private void removeStaleLocks() throws IOException {
        for (Path file : files()) {
            if (file.toString().endsWith(".lock")) {
                Files.deleteIfExists(file);
            }
        }
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> below = Files.walk(directory.resolve(reftable() ? Constants.REFTABLE : "refs"))) {
            Stream<Path> beside = Stream.of("HEAD", "HEAD.lock", "packed-refs", "packed-refs.lock")
                    .map(directory::resolve);
            return Stream.concat(below, beside.filter(Files::exists)).toList();
        }
    }

    private <T> T guarded(Callable<T> work) throws IOException {
        return lock.hold(() -> {
            if (closed) {
                throw new IOException("its replica was replaced meanwhile");
            }
            try {
                return work.call();
            } catch (MissingObjectException | Problem notTheRefs) {
                throw notTheRefs;
            } catch (OutOfMemoryError e) {
                // A damaged length in a table asks for any amount.
                if (reftable()) {
                    damaged = true;
                    onDamage.run();
                }
                throw e;
            } catch (IOException | RuntimeException e) {
                // A full disk leaves reftables as they were, and files at worst half written.
                boolean full = Disk.saysFull(e);
                damaged |= !full;
                if (!full || !reftable()) {
                    onDamage.run();
                }
                throw new IOException(e.getMessage(), e);
            }
        });
    }
}
