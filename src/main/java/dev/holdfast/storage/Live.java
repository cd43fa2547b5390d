package dev.holdfast.storage;

import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.BitmapIndex;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.BitmapWalker;
import org.eclipse.jgit.revwalk.ObjectWalk;

/**
 * The objects that a {@link Repack} finds reachable, once they are in packs that hold nothing else.
 *
 * @param staying the old packs that are such already
 */
record Live(ObjectIdSet objects, List<Path> staying) {
    /** Leaves the pack with the bitmaps as it is if all of it is reachable and little lies outside. Else writes one anew. */
    static Live store(LocalReplica replica, List<Path> old, List<ObjectId> branches, Set<ObjectId> otherRoots)
            throws IOException {
        Set<ObjectId> roots = new LinkedHashSet<>(branches);
        roots.addAll(otherRoots);
        if (roots.isEmpty()) {
            return new Live(id -> false, List.of());
        }
        Optional<Path> main = PackCensus.of(replica).mainPack();
        Optional<Live> beside = main.isPresent() ? beside(main.get(), old, replica.objects(), roots) : Optional.empty();
        return beside.isPresent() ? beside.get() : new Live(MainPack.renew(replica, branches, otherRoots), List.of());
    }

    /** A pack with bitmaps is closed, so the walk may stop at it. The bitmaps only tell whether it is worth keeping. */
    private static Optional<Live> beside(Path main, List<Path> old, ObjectStore store, Set<ObjectId> roots)
            throws IOException {
        try (ObjectReader reader = store.reader();
                ObjectWalk walk = new ObjectWalk(reader)) {
            BitmapIndex bitmaps = reader.getBitmapIndex();
            if (bitmaps == null) {
                return Optional.empty();
            }
            PackIndex inside = PackFiles.index(main);
            Links outside = Links.closure(reader, roots, inside);
            if (outside.size() > inside.getObjectCount() / PackCensus.OUTSIDE_SHARE) {
                return Optional.empty();
            }
            int reachable = new BitmapWalker(walk, bitmaps, NullProgressMonitor.INSTANCE)
                    .findObjects(roots, null, false)
                    .cardinality();
            // Other packs lose their copies of its objects, so its own must be good.
            if (reachable != inside.getObjectCount() + outside.size() || !PackCopy.allIntact(main)) {
                return Optional.empty();
            }
            // The bases that thin packs brought stay, or their deltas would be stored whole for good.
            List<Path> others = old.stream().filter(pack -> !pack.equals(main)).toList();
            for (ObjectId base : PackFiles.contents(others, id -> !inside.contains(id))) {
                outside.add(base, reader.open(base).getType());
            }
            Repack.store(store, reader, outside);
            return Optional.of(new Live(id -> inside.contains(id) || outside.contains(id), List.of(main)));
        }
    }
}
