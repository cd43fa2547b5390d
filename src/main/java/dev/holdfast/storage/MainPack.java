package dev.holdfast.storage;

import dev.holdfast.packing.Rewrite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/** Makes a replica's pack with bitmaps anew, by a {@link Rewrite} of all its packs. */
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
}
