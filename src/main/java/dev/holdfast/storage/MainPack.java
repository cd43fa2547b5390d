package dev.holdfast.storage;

import dev.holdfast.packing.Rewrite;
import dev.holdfast.problem.Cause;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/** Makes a replica's pack with bitmaps anew, by a {@link Rewrite} of all its packs, and tells damage from other failures. */
final class MainPack {
    private MainPack() {}

    /** Gives the index of what it has installed. */
    static PackIndex renew(LocalReplica replica, List<ObjectId> branches, Collection<ObjectId> otherRoots)
            throws IOException {
        ObjectStore store = replica.objects();
        // Not only the old ones: a root may lie in a pack that arrived after the run began.
        List<Path> packs = replica.lock().hold(store::wholePacks);
        try (Scratch work = store.packs().scratch();
                ObjectReader reader = store.reader()) {
            Path pack = PackFiles.write(new Rewrite(sources(store, packs), reader, branches, otherRoots), work);
            PackIndex index = PackFiles.index(pack);
            store.install(pack, List.of());
            return index;
        } catch (MissingObjectException e) {
            if (hasSoundCopy(packs, e.getObjectId())) {
                throw Cause.UNAVAILABLE.because("Housekeeping of repository " + store.id() + " could not load "
                        + e.getObjectId().name() + ", whose pack is sound. The node may lack memory or open files.");
            }
            throw e;
        }
    }

    private static List<Rewrite.Source> sources(ObjectStore store, List<Path> packs) throws IOException {
        List<Rewrite.Source> sources = new ArrayList<>();
        for (Path pack : packs) {
            Path file = PackFiles.part(pack, PackFiles.PACK);
            requireIntact(store, PackFiles.part(pack, PackFiles.INDEX));
            PackIndex index = PackFiles.index(pack);
            if (!index.hasCRC32Support()) {
                requireIntact(store, file);
            }
            sources.add(new Rewrite.Source(file, index));
        }
        return sources;
    }

    private static void requireIntact(ObjectStore store, Path file) throws IOException {
        if (!PackCopy.intact(file)) {
            throw new Damage(ReplicaState.CORRUPT, store.id(), file.getFileName() + " has the wrong checksum");
        }
    }

    /** JGit calls an object missing whatever kept it from loading. */
    private static boolean hasSoundCopy(List<Path> packs, ObjectId id) throws IOException {
        for (Path pack : packs) {
            if (PackFiles.index(pack).hasObject(id) && PackCopy.intact(PackFiles.part(pack, PackFiles.PACK))) {
                return true;
            }
        }
        return false;
    }
}
