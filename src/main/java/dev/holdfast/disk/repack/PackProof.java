package dev.holdfast.disk.repack;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.fork.OutlineRecorder;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.pack.PackEntries;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.replica.Bitmaps;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.share.ReusedPack;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.BitmapIndex;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/** The checks by which a run shows, before it installs or retires anything, that the packs which stay hold all that must stay. */
final class PackProof {
    private final ObjectStore store;
    private final Optional<ReusedPack> reusedBase;
    private final SharedPacks shared;

    PackProof(ObjectStore store, Optional<ReusedPack> reusedBase, SharedPacks shared) {
        this.store = store;
        this.reusedBase = reusedBase;
        this.shared = shared;
    }

    /** A replaced pack's copy of an object that is also in a kept pack is about to be dropped, so the kept copy must be intact. */
    static void requireIntact(StoredPack kept, List<StoredPack> replaced) throws IOException {
        try (PackEntries entries = kept.entries()) {
            CheckedIndex index = entries.index();
            for (StoredPack pack : replaced) {
                for (ObjectId id : pack.requireIndex().objects()) {
                    if (index.contains(id) && !entries.intactWithBases(index.placeOf(id))) {
                        throw kept.damagedAt(id);
                    }
                }
            }
        }
    }

    /**
     * Walks the history of the roots, and fails unless each object is in a shared pack, or can be read from the new packs in {@code work}.
     * A reused base was proved when it was written, so the walk stops at it. For a new base, the old bitmaps tell what the old base's
     * commits reach, and all of that must be in the new base. Returns what the walk has learned about the packs, for forks.
     */
    OutlineRecorder requireWholeHistory(
            Collection<ObjectId> roots, Optional<Path> newBase, List<Path> newOthers, ScratchDirectory work)
            throws IOException {
        Optional<Bitmaps> oldBitmaps =
                store.history().bitmaps().filter(bitmaps -> bitmaps.pack().kind() == PackKind.BASE);
        try (ObjectDirectory fresh = JGitSetup.objectDirectory(work.directory());
                ObjectReader stored = store.unmeteredReader();
                ObjectReader written = new HashingReader(fresh) {
                    @Override
                    public @Nullable BitmapIndex getBitmapIndex() {
                        return oldBitmaps.map(Bitmaps::newIndex).orElse(null);
                    }
                }) {
            Optional<CheckedIndex> base = newBase.isPresent()
                    ? Optional.of(proveBase(newBase.get(), written))
                    : reusedBase.map(ReusedPack::index);
            OutlineRecorder outlines = new OutlineRecorder(base, shareable(newOthers));
            outlines.walk(withSharedPacks(written, stored), roots);
            return outlines;
        }
    }

    private List<CheckedIndex> shareable(List<Path> newPacks) throws IOException {
        List<CheckedIndex> indexes = new ArrayList<>();
        shared.packs().forEach(pack -> indexes.add(pack.index()));
        for (Path pack : newPacks) {
            if (PackKind.of(pack) == PackKind.REST) {
                CheckedIndex.read(PackFiles.part(pack, PackFiles.INDEX)).ifPresent(indexes::add);
            }
        }
        return indexes;
    }

    private CheckedIndex proveBase(Path pack, ObjectReader reader) throws IOException {
        try (PackEntries entries = PackEntries.ofNew(pack)) {
            Bitmaps.write(
                    entries,
                    reader,
                    PackFiles.part(pack, PackFiles.BITMAP),
                    store.resources().disk());
            return entries.index();
        }
    }

    /** Every copy of an object has the same links, so those of a shared pack's objects are read from wherever the store has them. */
    private ObjectReader withSharedPacks(ObjectReader written, ObjectReader stored) {
        return new ObjectReader.Filter() {
            @Override
            protected ObjectReader delegate() {
                return written;
            }

            @Override
            public boolean has(AnyObjectId id) throws IOException {
                return shared.contains(id) || written.has(id);
            }

            @Override
            public ObjectLoader open(AnyObjectId id) throws IOException {
                return open(id, OBJ_ANY);
            }

            @Override
            public ObjectLoader open(AnyObjectId id, int type) throws IOException {
                return (shared.contains(id) ? stored : written).open(id, type);
            }
        };
    }
}
