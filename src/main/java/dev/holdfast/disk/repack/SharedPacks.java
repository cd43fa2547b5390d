package dev.holdfast.disk.repack;

import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * The packs beside the base that a run shares with relatives. A pack qualifies only if this replica retains every object in it. So sharing
 * brings in no foreign object, and never holds up pruning.
 *
 * @param common the other retained objects that the candidates hold. The run writes them into a pack of their own, apart from what only
 *     this replica has, so that the relatives can link that pack. Empty if they are not worth a pack.
 */
record SharedPacks(List<ReusedPack> packs, List<TypedObjectSet.Link> common) implements ObjectIdSet {
    static final SharedPacks NONE = new SharedPacks(List.of(), List.of());

    /** If more qualify, only the better half stays, and the others are merged. That leaves room for the packs of the next runs. */
    static final int MAX_PACKS = 16;

    private static final int WORTHWHILE_DIVISOR = 1024;

    /** Whether sharing so many bytes is worth one more pack in a replica of this size. */
    static boolean isWorthAPack(long bytes, long replicaBytes) {
        return bytes > 0 && bytes >= replicaBytes / WORTHWHILE_DIVISOR;
    }

    /** Goes through the candidates, and takes each that adds enough to the base and the packs before it, and is not mostly duplicates. */
    static SharedPacks choose(
            ObjectStore store,
            List<PackCandidate> candidates,
            Set<ObjectId> roots,
            ObjectIdSet inBase,
            ScratchDirectory links)
            throws IOException {
        if (candidates.isEmpty()) {
            return NONE;
        }
        TypedObjectSet beyondBase;
        try (ObjectReader reader = store.unmeteredReader()) {
            beyondBase = TypedObjectSet.closure(reader, roots, inBase);
        }
        long replicaBytes =
                store.packs().all().stream().mapToLong(StoredPack::bytes).sum();
        List<ReusedPack> chosen = new ArrayList<>();
        Map<TypedObjectSet.Link, Long> offered = new LinkedHashMap<>();
        for (PackCandidate candidate : candidates) {
            CheckedIndex index = candidate.index().orElse(null);
            if (index == null) {
                continue;
            }
            boolean allRetained = true;
            long added = 0;
            for (int place = 0; place < index.size(); place++) {
                ObjectId id = index.objectAt(place);
                if (!beyondBase.contains(id)) {
                    allRetained &= inBase.contains(id);
                } else if (!holds(chosen, id)) {
                    long length = index.length(place, candidate.bytes());
                    added += length;
                    offered.putIfAbsent(beyondBase.get(id), length);
                }
            }
            if (allRetained && isWorthAPack(added, replicaBytes) && added >= candidate.bytes() / 2) {
                candidate.reuse(index, store, links).ifPresent(chosen::add);
            }
        }
        List<ReusedPack> packs = chosen.size() > MAX_PACKS ? chosen.subList(0, MAX_PACKS / 2) : chosen;
        offered.keySet().removeIf(id -> holds(packs, id));
        long commonBytes = offered.values().stream().mapToLong(Long::longValue).sum();
        return new SharedPacks(
                packs, isWorthAPack(commonBytes, replicaBytes) ? List.copyOf(offered.keySet()) : List.of());
    }

    /** Whether one of the packs has the object. */
    @Override
    public boolean contains(AnyObjectId id) {
        return holds(packs, id);
    }

    long bytes() {
        return packs.stream().mapToLong(ReusedPack::bytes).sum();
    }

    private static boolean holds(List<ReusedPack> packs, AnyObjectId id) {
        return packs.stream().anyMatch(pack -> pack.index().contains(id));
    }
}
