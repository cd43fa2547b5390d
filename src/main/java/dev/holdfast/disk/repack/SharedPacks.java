package dev.holdfast.disk.repack;

import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.share.PackCandidate;
import dev.holdfast.disk.share.ReusedPack;
import dev.holdfast.disk.share.SharingChoice;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;

/** A run's {@link SharingChoice} for all that the replica retains, with the types of the common objects. */
record SharedPacks(List<ReusedPack> packs, List<TypedObjectSet.Link> common) implements ObjectIdSet {
    static SharedPacks choose(
            ObjectStore store,
            List<PackCandidate> candidates,
            Set<ObjectId> roots,
            ObjectIdSet inBase,
            ScratchDirectory links)
            throws IOException {
        if (candidates.isEmpty()) {
            return new SharedPacks(List.of(), List.of());
        }
        TypedObjectSet beyondBase;
        try (ObjectReader reader = store.unmeteredReader()) {
            beyondBase = TypedObjectSet.closure(reader, roots, inBase);
        }
        SharingChoice choice = SharingChoice.of(store, List.of(), candidates, inBase, beyondBase, links);
        return new SharedPacks(
                choice.packs(), choice.common().stream().map(beyondBase::get).toList());
    }

    /** Whether one of the packs has the object. */
    @Override
    public boolean contains(AnyObjectId id) {
        return packs.stream().anyMatch(pack -> pack.index().contains(id));
    }
}
