package dev.holdfast.disk.replica;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.NewPack;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.RetiredPacks;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.refs.RefStore;
import dev.holdfast.model.ObjectType;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOStream;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * A replica's objects, for those who read them or ask what is here. {@link PackChanges} adds and removes packs. Every method may block.
 * Thread-safe.
 *
 * <p><b>The store is closed:</b> whatever a stored object refers to is stored too, and synced. A pack enters only after that has been
 * checked, and pruning keeps it so. A commit's presence therefore proves that its history is complete, and a pin needs no walk. Damage to a
 * pack voids that proof. So a store with known damage refuses writes, and fails rather than call an object absent.
 */
public final class ObjectStore {
    private final RepositoryId id;
    private final PackSet packs;
    private final HistoryIndexes history;
    private final PackResources resources;
    private final RefStore refs;
    private final ReplicaLock lock;
    private final PackChanges changes;
    private final RetiredPacks retired = new RetiredPacks();
    private final Map<Thread, WorkContext> contexts = new ConcurrentHashMap<>();

    private volatile boolean closed;

    ObjectStore(RepositoryId id, PackSet packs, PackResources resources, RefStore refs, ReplicaLock lock) {
        this.id = id;
        this.packs = packs;
        this.history = new HistoryIndexes(id, packs, resources);
        this.resources = resources;
        this.refs = refs;
        this.lock = lock;
        this.changes = new PackChanges(this, lock, retired);
    }

    /** The retired packs that one thread's {@link #work} can still read, and the memory that the work has claimed. */
    private record WorkContext(RetiredPacks.View view, MemoryClaim memory) {}

    /** Returns the type of each given object that is stored here. Fails rather than leave out an object that cannot be read. */
    public Map<Sha, ObjectType> find(Collection<Sha> shas) throws IOException {
        Set<Sha> absent = Set.copyOf(absent(shas));
        Map<Sha, ObjectType> found = new HashMap<>();
        try (ObjectReader reader = unmeteredReader()) {
            for (Sha sha : shas) {
                if (!absent.contains(sha)) {
                    found.put(sha, ObjectType.of(reader.open(sha.objectId()).getType()));
                }
            }
        }
        return found;
    }

    /** As {@link #find}, but fails on any known damage, because a write takes an object's presence as proof of its history. */
    public Map<Sha, ObjectType> findForWrite(Collection<Sha> shas) throws IOException {
        packs.requireUndamaged();
        return find(shas);
    }

    /** Returns the given objects that are not stored here. Fails if damage may be the reason. */
    public List<Sha> absent(Collection<Sha> shas) throws IOException {
        List<Sha> lacking = unindexed(shas);
        return lacking.isEmpty() ? lacking : lock.hold(() -> requireTrulyAbsent(unindexed(lacking)));
    }

    /** Returns the given objects that no pack's index lists. Unlike {@link #absent}, it does not ask whether damage is the reason. */
    public List<Sha> unindexed(Collection<Sha> shas) throws IOException {
        return IOStream.of(new LinkedHashSet<>(shas))
                .filter(sha -> !packs.holds(sha.objectId()))
                .collect(Collectors.toList());
    }

    /** Waits briefly for a damaged index that is being rebuilt, and then fails with {@code unavailable}. */
    public void loadIndexes() throws IOException {
        packs.loadIndexes();
    }

    /** Waits while a damaged pack index is being rebuilt. Long work calls this first, since it would otherwise fail. */
    public void awaitIndexes() throws IOException {
        packs.awaitIndexes();
    }

    /** Returns a {@link MeteredReader}. It can still read what has been pruned since this thread's {@link #work} began. */
    public ObjectReader reader() {
        return meteredReader();
    }

    MeteredReader meteredReader() {
        return new MeteredReader(this, context().view(), memory());
    }

    /** The indexes of all packs that this thread's {@link #work} can read. A pack that is too damaged to be indexed is left out. */
    List<CheckedIndex> readableIndexes() throws IOException {
        List<StoredPack> readable = new ArrayList<>();
        runLocked(() -> {
            readable.addAll(packs.all());
            context().view().batches().forEach(batch -> readable.addAll(batch.packs()));
        });
        List<CheckedIndex> indexes = new ArrayList<>();
        for (StoredPack pack : readable) {
            pack.index().ifPresent(indexes::add);
        }
        return indexes;
    }

    /** As {@link #reader}, for work that keeps nothing of what it reads, or that has claimed its memory beforehand. */
    public ObjectReader unmeteredReader() {
        return new ReplicaReader(this, context().view());
    }

    /** The memory claim of this thread's {@link #work}. The claim is given back when the work ends. */
    public MemoryClaim memory() {
        return context().memory();
    }

    /** Runs work that reads objects. Every object that is here when the work begins stays readable until the work ends. */
    <T> T work(OpenReplica replica, ReplicaCache.Work<T> work) throws IOException {
        try (RetiredPacks.View view = retired.open();
                MemoryClaim memory = resources.claimMemory()) {
            contexts.put(Thread.currentThread(), new WorkContext(view, memory));
            return work.run(replica);
        } catch (MissingObjectException | Damage e) {
            // If the replica was replaced meanwhile, the failure concerns its old files, and is not damage.
            requireOpen();
            throw e;
        } finally {
            contexts.remove(Thread.currentThread());
        }
    }

    public RepositoryId id() {
        return id;
    }

    public PackSet packs() {
        return packs;
    }

    public PackChanges changes() {
        return changes;
    }

    public HistoryIndexes history() {
        return history;
    }

    public PackResources resources() {
        return resources;
    }

    public Set<ObjectId> present(Collection<Sha> shas) throws IOException {
        return IOStream.of(shas).map(Sha::objectId).filter(packs::holds).collect(Collectors.toSet());
    }

    /** Installs a pack of exactly these objects, unless there are none. Everything else that they refer to must be here. */
    public void add(ObjectReader from, TypedObjectSet objects) throws IOException {
        if (!objects.isEmpty()) {
            try (ScratchDirectory work = packs.files().scratch();
                    NewPack pack = NewPack.of(PackKind.INCOMING, from, objects)) {
                Path written = pack.write(work, resources.disk()).orElseThrow();
                NewPack.requireHolds(written, objects);
                changes.install(written, List.of());
            }
        }
    }

    /** Runs a step of long work under the replica's lock. Fails if the replica has been replaced since the work began. */
    public void runLocked(ReplicaLock.Step step) throws IOException {
        lock.runPatiently(() -> {
            requireOpen();
            step.run();
        });
    }

    void requireOpen() throws IOException {
        if (closed) {
            throw new IOException("its replica was replaced meanwhile");
        }
    }

    void close() {
        closed = true;
        packs.database().close();
    }

    private boolean lacksSomeRefTarget() throws IOException {
        return !unindexed(Haves.someTargets(refs.visible())).isEmpty();
    }

    private WorkContext context() {
        return requireNonNull(contexts.get(Thread.currentThread()));
    }

    /** Also checks the refs' targets. Only they reveal a pack that vanished together with its line in the {@link PackList}. */
    private List<Sha> requireTrulyAbsent(List<Sha> lacking) throws IOException {
        if (!lacking.isEmpty()) {
            requireOpen();
            packs.requireUndamaged();
            if (refs.trusted() && (refs.pointsAtAny(lacking) || lacksSomeRefTarget())) {
                throw new Damage(ReplicaState.CORRUPT, id, "objects that its refs point at are gone");
            }
        }
        return lacking;
    }
}
