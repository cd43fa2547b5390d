package dev.holdfast.disk.replica;

import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.RetiredPacks;
import dev.holdfast.disk.pack.StoredPack;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IORunnable;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;

/**
 * Adds packs to an {@link ObjectStore} and removes them, so that the store stays closed: a repack learns what each pack that arrives
 * meanwhile depends on. Every method may block. Thread-safe.
 */
public final class PackChanges {
    private final ObjectStore store;
    private final PackSet packs;
    private final ReplicaLock lock;
    private final RetiredPacks retired;
    private final RepackGate repacks;

    /** The packs that a repack has moved aside, and may yet put back. Written only under the lock. */
    private volatile List<StoredPack> packsAside = List.of();

    PackChanges(ObjectStore store, ReplicaLock lock, RetiredPacks retired) {
        this.store = store;
        this.packs = store.packs();
        this.lock = lock;
        this.retired = retired;
        this.repacks = new RepackGate(store.id());
    }

    /** Adds a synced pack. The caller has checked, under the lock, that the pack needs only {@code dependsOn}, which is all here. */
    public void install(Path pack, Collection<? extends ObjectId> dependsOn) throws IOException {
        store.runLocked(() -> {
            // The dependencies are recorded first, since the pack may be in place even if its installation fails.
            repacks.recordDependencies(dependsOn);
            packs.install(pack);
        });
    }

    /** If all these objects are here, returns true, and keeps a repack that is running from pruning them. The caller holds the lock. */
    public boolean keepIfAllStored(List<? extends ObjectId> objects) throws IOException {
        store.requireOpen();
        for (ObjectId object : objects) {
            if (!packs.holds(object)) {
                return false;
            }
        }
        repacks.recordDependencies(objects);
        return true;
    }

    public void installBase(Path pack, Path commitGraph) throws IOException {
        lock.runPatiently(() -> store.history().installWith(() -> install(pack, List.of()), commitGraph));
    }

    /**
     * Runs the installation of a copy's parts. No ref reaches the first parts, and the later ones need them. So no repack may begin
     * meanwhile. A repack that is already running does no harm, since it keeps the packs that arrive.
     */
    public void withoutNewRepacks(IORunnable installation) throws IOException {
        repacks.withoutNewRepacks(installation);
    }

    /** Returns a list that collects the dependencies of each pack installed until {@link #endRepack}. The caller holds the lock. */
    public List<ObjectId> beginRepack() throws IOException {
        store.requireOpen();
        return repacks.beginRepack();
    }

    public void endRepack() {
        repacks.endRepack();
    }

    /**
     * Removes packs from the store, but puts them back if the last check fails. The caller holds the lock.
     *
     * @param lastCheck is given the object directory that the packs have been moved to
     */
    public void retire(List<StoredPack> oldPacks, IOConsumer<Path> lastCheck) throws IOException {
        store.requireOpen();
        packs.requireUndamaged();
        packsAside = oldPacks;
        boolean discarded = false;
        try {
            lastCheck.accept(packs.moveAside(oldPacks));
            ScratchDirectory bin = packs.files().scratch();
            retired.add(oldPacks, packs.discardAside(oldPacks, bin), bin);
            discarded = true;
        } finally {
            try {
                if (!discarded) {
                    packs.putBack(oldPacks);
                }
            } finally {
                packsAside = List.of();
                packs.refreshJGit();
            }
        }
    }

    /** If the object is in a pack that has been moved aside, waits until that pack is put back or retired. */
    void awaitIfAside(AnyObjectId object) throws IOException {
        for (StoredPack pack : packsAside) {
            if (PackSet.lists(pack, object)) {
                lock.run(() -> {});
                return;
            }
        }
    }
}
