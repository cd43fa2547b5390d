package dev.holdfast.storage;

import dev.holdfast.problem.Cause;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.internal.storage.file.Pack;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * A replica's objects. Every method may block. Thread-safe.
 *
 * <p><b>The store is closed:</b> whatever an object in it refers to is in it too, and synced. A pack enters only when
 * that has been checked, and pruning keeps it so. That a commit is present therefore proves that its history is
 * complete, and a pin needs no walk.
 */
public final class ObjectStore {
    private static final int MAX_HAVES = 1000;

    private final RepositoryId id;
    private final PackFiles packs;
    private final RefStore refs;
    private final ReplicaLock lock;
    private final Map<Thread, CompletableFuture<Boolean>> readers = new ConcurrentHashMap<>();
    /** While a repack runs, the objects that packs installed meanwhile depend on. Guarded by the lock. */
    private @Nullable List<ObjectId> lateLinks;

    /** Rises before and after packs are taken away, so it is odd meanwhile. Written under the lock. */
    private final AtomicLong removals = new AtomicLong();

    private boolean closed;

    ObjectStore(RepositoryId id, PackFiles packs, RefStore refs, ReplicaLock lock) {
        this.id = id;
        this.packs = packs;
        this.refs = refs;
        this.lock = lock;
    }

    /** The types of those that are here. It fails rather than leave out one that it cannot read. */
    public Map<Sha, ObjectType> find(Collection<Sha> shas) throws IOException {
        return lock.hold(() -> {
            Map<Sha, ObjectType> found = new HashMap<>();
            List<Sha> absent = new ArrayList<>();
            try (ObjectReader reader = reader()) {
                for (Sha sha : shas) {
                    try {
                        found.put(sha, ObjectType.of(reader.open(sha.objectId()).getType()));
                    } catch (MissingObjectException e) {
                        absent.add(sha);
                    }
                }
            }
            if (!absent.isEmpty()) {
                requireTrulyAbsent(absent);
            }
            return found;
        });
    }

    /** Those that no index lists. */
    public List<Sha> lacking(Collection<Sha> shas) throws IOException {
        ObjectDirectory database = database();
        return shas.stream()
                .distinct()
                .filter(sha -> !database.has(sha.objectId()))
                .toList();
    }

    /** Some objects that are here, from which a peer can tell what it need not send. */
    public List<Sha> haves() throws IOException {
        return present(someTips()).stream().map(Sha::of).toList();
    }

    /** Writes a pack of those {@code wants} that are here, with their history down to the {@code haves}. */
    public void send(Collection<Sha> wants, Collection<Sha> haves, OutputStream out) throws IOException {
        reading(() -> {
            try (ObjectReader reader = reader();
                    PackWriter writer = PackingReader.writer(JGitSetup.packing(), reader)) {
                writer.setUseBitmaps(true);
                writer.setUseCachedPacks(true);
                writer.setIndexDisabled(true);
                writer.preparePack(NullProgressMonitor.INSTANCE, present(wants), present(haves));
                writer.writePack(NullProgressMonitor.INSTANCE, NullProgressMonitor.INSTANCE, out);
            }
        });
    }

    /** Runs something that streams objects. Housekeeping waits for it before it removes the packs that it began with. */
    public void reading(ReplicaLock.Step reader) throws IOException {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        readers.put(Thread.currentThread(), done);
        try {
            reader.run();
        } finally {
            readers.remove(Thread.currentThread(), done);
            done.complete(true);
        }
    }

    public ObjectReader reader() throws IOException {
        return database().newReader();
    }

    RepositoryId id() {
        return id;
    }

    PackFiles packs() {
        return packs;
    }

    /** Every pack, or a failure if one has lost a file. The caller holds the lock. */
    List<Path> wholePacks() throws IOException {
        requireOpen();
        List<Path> all = packs.all();
        for (Path pack : all) {
            for (Path file : List.of(PackFiles.part(pack, PackFiles.PACK), PackFiles.part(pack, PackFiles.INDEX))) {
                if (Files.notExists(file)) {
                    throw new Damage(ReplicaState.CORRUPT, id, file.getFileName() + " is gone");
                }
            }
        }
        return all;
    }

    ObjectDirectory database() throws IOException {
        return refs.git().getObjectDatabase();
    }

    Set<ObjectId> present(Collection<Sha> shas) throws IOException {
        ObjectDirectory database = database();
        return shas.stream().map(Sha::objectId).filter(database::has).collect(Collectors.toCollection(HashSet::new));
    }

    /** Adds a synced pack. The caller has checked, under the lock, that {@code dependsOn} is all that it needs and is here. */
    void install(Path pack, Collection<? extends ObjectId> dependsOn) throws IOException {
        lock.runPatiently(() -> {
            requireOpen();
            database()
                    .openPack(
                            PackFiles.part(packs.install(pack), PackFiles.PACK).toFile());
            if (lateLinks != null) {
                lateLinks.addAll(dependsOn);
            }
        });
    }

    /** Gives the list that fills until {@link #endRepack}. The caller holds the lock. */
    List<ObjectId> beginRepack() {
        if (lateLinks != null) {
            throw Cause.LEASE_HELD.because("Housekeeping is already running on a replica of repository " + id + ".");
        }
        lateLinks = new ArrayList<>();
        return lateLinks;
    }

    void endRepack() throws IOException {
        lock.runPatiently(() -> lateLinks = null);
    }

    void awaitCurrentReaders(Duration atMost) {
        CompletableFuture.allOf(readers.values().toArray(CompletableFuture[]::new))
                .completeOnTimeout(null, atMost.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    /** Runs the step that takes packs away. The caller holds the lock. */
    void removing(ReplicaLock.Step step) throws IOException {
        removals.incrementAndGet();
        try {
            step.run();
        } finally {
            removals.incrementAndGet();
        }
    }

    /** An object that is pruned while {@code work} reads it goes missing, which must not pass for damage. */
    <T> T besidePruning(LocalReplica replica, OpenReplicas.Work<T> work) throws IOException {
        long before = removals.get();
        try {
            return work.run(replica);
        } catch (IOException | RuntimeException e) {
            boolean missing = e instanceof MissingObjectException || e.getCause() instanceof MissingObjectException;
            if (missing && (before % 2 == 1 || before != removals.get())) {
                throw Cause.UNAVAILABLE.because(
                        "Housekeeping of repository " + id + " removed what was being read. Try again.");
            }
            throw e;
        }
    }

    void requireOpen() throws IOException {
        if (closed) {
            throw new IOException("its replica was replaced meanwhile");
        }
    }

    void close() {
        closed = true;
    }

    private Collection<Sha> someTips() throws IOException {
        return RefStore.values(refs.visible().values().stream().limit(MAX_HAVES).toList())
                .values();
    }

    /** JGit drops a pack that it cannot read and then calls its objects missing, which must not pass for absence. */
    private void requireTrulyAbsent(List<Sha> absent) throws IOException {
        Map<Path, Pack> loaded = new HashMap<>();
        database().getPacks().forEach(pack -> loaded.put(pack.getPackFile().toPath(), pack));
        for (Path pack : packs.all()) {
            Pack open = loaded.get(PackFiles.part(pack, PackFiles.PACK));
            if (open == null || listsAny(open, absent)) {
                throw new Damage(ReplicaState.CORRUPT, id, pack.getFileName() + " cannot be read");
            }
        }
        if (!lacking(someTips()).isEmpty()) {
            throw new Damage(ReplicaState.CORRUPT, id, "objects that its refs point at are gone");
        }
    }

    private static boolean listsAny(Pack pack, List<Sha> shas) {
        try {
            PackIndex index = pack.getIndex();
            return shas.stream().anyMatch(sha -> index.hasObject(sha.objectId()));
        } catch (IOException unreadable) {
            return true;
        }
    }
}
