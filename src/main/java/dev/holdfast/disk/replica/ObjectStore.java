package dev.holdfast.disk.replica;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.disk.ScratchDirectory;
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
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.Ref;
import org.jspecify.annotations.Nullable;

/**
 * A replica's objects. Every method may block. Thread-safe.
 *
 * <p><b>The store is closed:</b> whatever an object in it refers to is in it too, and synced. A pack enters only when
 * that has been checked, and pruning keeps it so. That a commit is present therefore proves that its history is
 * complete, and a pin needs no walk. Damage to a pack ends that, so a store that knows of any calls nothing absent and takes
 * no write.
 */
public final class ObjectStore {
    private static final int MAX_HAVES = 1000;

    private final RepositoryId id;
    private final PackSet packs;
    private final HistoryIndexes history;
    private final PackResources resources;
    private final RefStore refs;
    private final ReplicaLock lock;
    private final RetiredPacks retired = new RetiredPacks();
    private final Map<Thread, WorkContext> contexts = new ConcurrentHashMap<>();

    /** The packs that a repack has moved aside, and may yet put back. Written under the lock. */
    private volatile List<StoredPack> aside = List.of();

    /** While a repack runs, the objects that packs installed meanwhile depend on. The list is guarded by the lock. */
    private volatile @Nullable List<ObjectId> lateLinks;

    private volatile boolean closed;

    ObjectStore(RepositoryId id, PackSet packs, PackResources resources, RefStore refs, ReplicaLock lock) {
        this.id = id;
        this.packs = packs;
        this.history = new HistoryIndexes(id, packs, resources);
        this.resources = resources;
        this.refs = refs;
        this.lock = lock;
    }

    /** What one thread's {@link #work} sees and holds. */
    private record WorkContext(RetiredPacks.View view, MemoryClaim memory) {}

    /** The last look at packs that are about to go, given the object directory in which they now are. */
    public interface LastCheck {
        void run(Path aside) throws IOException;
    }

    /** The types of those that are here. It fails rather than leave out one that it cannot read. */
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

    /** As {@link #find}, for a write, which takes an object's presence for proof of its whole history. */
    public Map<Sha, ObjectType> findWhole(Collection<Sha> shas) throws IOException {
        packs.requireWhole();
        return find(shas);
    }

    /** Those that are not here. It fails if damage may be the reason. */
    public List<Sha> absent(Collection<Sha> shas) throws IOException {
        List<Sha> lacking = lacking(shas);
        return lacking.isEmpty() ? lacking : lock.hold(() -> requireTrulyAbsent(lacking(lacking)));
    }

    /** Those that no index lists, for whatever reason. */
    public List<Sha> lacking(Collection<Sha> shas) throws IOException {
        List<Sha> lacking = new ArrayList<>();
        for (Sha sha : new LinkedHashSet<>(shas)) {
            if (!packs.holds(sha.objectId())) {
                lacking.add(sha);
            }
        }
        return lacking;
    }

    /** Some objects that are here, from which a peer can tell what it need not send. */
    public List<Sha> haves() throws IOException {
        return present(targets(refs.asFound()).limit(MAX_HAVES).toList()).stream()
                .map(Sha::of)
                .toList();
    }

    /**
     * Writes a pack of those {@code wants} that are here, with their history down to the {@code haves}. If damage may be why one is
     * not here, it fails after the pack.
     */
    public void send(Collection<Sha> wants, Collection<Sha> haves, OutputStream out) throws IOException {
        try (ObjectReader reader = reader();
                PackWriter writer = new PackWriter(JGitSetup.packing(), reader)) {
            Set<ObjectId> wanted = new HashSet<>();
            for (Sha want : wants) {
                if (reader.has(want.objectId())) {
                    wanted.add(want.objectId());
                }
            }
            writer.setUseBitmaps(true);
            writer.setUseCachedPacks(true);
            // The reader checks all that is copied. A writer that is asked to would never copy a whole pack.
            writer.setReuseValidatingObjects(false);
            writer.setIndexDisabled(true);
            writer.preparePack(NullProgressMonitor.INSTANCE, wanted, present(haves));
            writer.writePack(NullProgressMonitor.INSTANCE, NullProgressMonitor.INSTANCE, out);
            if (wanted.size() < wants.size()) {
                packs.requireIndexes();
            }
        }
    }

    /** Waits briefly for a damaged index that is being rebuilt, and then fails with {@code unavailable}. */
    public void loadIndexes() throws IOException {
        packs.loadIndexes();
    }

    /** For long work, which would otherwise fail while a damaged index is being rebuilt. */
    public void awaitIndexes() throws IOException {
        packs.awaitIndexes();
    }

    /** A {@link MeteredReader}, which also sees what has been pruned since this thread's {@link #work} began. */
    public ObjectReader reader() {
        return new MeteredReader(this, context().view(), memory());
    }

    /** As {@link #reader}, for work that keeps nothing of what it reads, or that has claimed its memory beforehand. */
    public ObjectReader unmeteredReader() {
        return new ReplicaReader(this, context().view());
    }

    /** The claim of this thread's {@link #work}, which ends with it. */
    public MemoryClaim memory() {
        return context().memory();
    }

    /** Runs work that reads objects. Whatever is here when it begins stays readable for it until it ends. */
    <T> T work(OpenReplica replica, ReplicaCache.Work<T> work) throws IOException {
        try (RetiredPacks.View view = retired.open();
                MemoryClaim memory = resources.claimMemory()) {
            contexts.put(Thread.currentThread(), new WorkContext(view, memory));
            return work.run(replica);
        } catch (MissingObjectException | Damage e) {
            // The files that this instance knew are gone, which says nothing of those in their place.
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

    public HistoryIndexes history() {
        return history;
    }

    public PackResources resources() {
        return resources;
    }

    public Set<ObjectId> present(Collection<Sha> shas) throws IOException {
        Set<ObjectId> present = new HashSet<>();
        for (Sha sha : shas) {
            if (packs.holds(sha.objectId())) {
                present.add(sha.objectId());
            }
        }
        return present;
    }

    /** Adds a synced pack. The caller has checked, under the lock, that {@code dependsOn} is all that it needs and is here. */
    public void install(Path pack, Collection<? extends ObjectId> dependsOn) throws IOException {
        lock.runPatiently(() -> {
            requireOpen();
            // First, since the pack may be in place even if its installation fails.
            List<ObjectId> links = lateLinks;
            if (links != null) {
                links.addAll(dependsOn);
            }
            packs.install(pack);
        });
    }

    public void installBase(Path pack, Path commitGraph) throws IOException {
        lock.runPatiently(() -> history.installWith(() -> install(pack, List.of()), commitGraph));
    }

    /** Installs a pack of exactly these objects, unless there are none. All else that they need must be here. */
    public void add(ObjectReader from, TypedObjectSet objects) throws IOException {
        if (!objects.isEmpty()) {
            try (ScratchDirectory work = packs.files().scratch();
                    NewPack pack = NewPack.of(PackKind.INCOMING, from, objects)) {
                Path written = pack.write(work, resources.disk()).orElseThrow();
                NewPack.requireHolds(written, objects);
                install(written, List.of());
            }
        }
    }

    /** Gives the list that fills until {@link #endRepack}. The caller holds the lock. */
    public List<ObjectId> beginRepack() throws IOException {
        requireOpen();
        if (lateLinks != null) {
            throw Cause.CONTENDED.because("Housekeeping is already running on a replica of repository " + id + ".");
        }
        List<ObjectId> links = new ArrayList<>();
        lateLinks = links;
        return links;
    }

    public void endRepack() {
        lateLinks = null;
    }

    /** Takes packs away, unless the last check fails. The caller holds the lock. */
    public void retire(List<StoredPack> going, LastCheck lastCheck) throws IOException {
        requireOpen();
        packs.requireWhole();
        aside = going;
        boolean discarded = false;
        try {
            lastCheck.run(packs.moveAside(going));
            ScratchDirectory bin = packs.files().scratch();
            retired.add(going, packs.discardAside(going, bin), bin);
            discarded = true;
        } finally {
            try {
                if (!discarded) {
                    packs.putBack(going);
                }
            } finally {
                aside = List.of();
                packs.tellJGit();
            }
        }
    }

    /** If the object is in a pack that is aside, waits until that pack is back or retired. */
    void awaitFateOf(AnyObjectId object) throws IOException {
        for (StoredPack pack : aside) {
            if (PackSet.lists(pack, object)) {
                lock.run(() -> {});
                return;
            }
        }
    }

    public void requireOpen() throws IOException {
        if (closed) {
            throw new IOException("its replica was replaced meanwhile");
        }
    }

    void close() {
        closed = true;
        packs.database().close();
    }

    private WorkContext context() {
        return requireNonNull(contexts.get(Thread.currentThread()));
    }

    private static Stream<Sha> targets(Map<String, Ref> refs) {
        return refs.values().stream().map(ref -> Sha.of(requireNonNull(ref.getObjectId())));
    }

    /** The refs are the witness for a pack that vanished together with its line on the {@link PackList}. */
    private List<Sha> requireTrulyAbsent(List<Sha> lacking) throws IOException {
        if (!lacking.isEmpty()) {
            requireOpen();
            packs.requireWhole();
            if (refs.trusted()
                    && (refs.pointsAtAny(lacking)
                            || !lacking(targets(refs.visible()).limit(MAX_HAVES).toList())
                                    .isEmpty())) {
                throw new Damage(ReplicaState.CORRUPT, id, "objects that its refs point at are gone");
            }
        }
        return lacking;
    }
}
