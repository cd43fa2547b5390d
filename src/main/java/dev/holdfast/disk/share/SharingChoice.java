package dev.holdfast.disk.share;

import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.replica.ObjectStore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;

/**
 * The packs beside the base that a replica shares with its relatives. New forks and housekeeping choose them by the same rules, so that a
 * run keeps what a fork has linked. A pack qualifies only if the replica is to have every object in it. So sharing brings in no foreign
 * object, and never holds up pruning.
 *
 * @param common other objects that the replica is to have, and that relatives have too. They are written into a pack of their own, apart
 *     from what only this replica has, so that the relatives can link that pack. Empty if they are not worth a pack.
 */
public record SharingChoice(List<ReusedPack> packs, Set<ObjectId> common) implements ObjectIdSet {
    /** If more qualify, only the better half stays, and the others are merged. That leaves room for later packs. */
    public static final int MAX_PACKS = 16;

    private static final int WORTHWHILE_DIVISOR = 1024;

    private record Offer(CheckedIndex index, long bytes) {}

    /** The fewest bytes whose sharing is worth one more pack in this replica. */
    public static long leastBytes(ObjectStore store) {
        long replicaBytes =
                store.packs().all().stream().mapToLong(StoredPack::bytes).sum();
        return Math.max(1, replicaBytes / WORTHWHILE_DIVISOR);
    }

    /**
     * Blocks. Takes each candidate that adds enough to the base and the packs before it, and is not mostly duplicates.
     *
     * @param first the packs that are taken in any case
     * @param beyondBase the objects outside the base that the replica is to have
     */
    public static SharingChoice of(
            ObjectStore store,
            List<ReusedPack> first,
            List<PackCandidate> candidates,
            ObjectIdSet inBase,
            ObjectIdSet beyondBase,
            ScratchDirectory links)
            throws IOException {
        long leastBytes = leastBytes(store);
        List<ReusedPack> chosen = new ArrayList<>(first);
        List<Offer> passedOver = new ArrayList<>();
        for (PackCandidate candidate : candidates) {
            CheckedIndex index = candidate.index().orElse(null);
            if (index == null) {
                continue;
            }
            boolean allWanted = true;
            long added = 0;
            for (int place = 0; place < index.size(); place++) {
                ObjectId id = index.objectAt(place);
                if (!beyondBase.contains(id)) {
                    allWanted &= inBase.contains(id);
                } else if (!holds(chosen, id)) {
                    added += index.length(place, candidate.bytes());
                }
            }
            boolean qualifies = allWanted && added >= Math.max(leastBytes, candidate.bytes() / 2);
            Optional<ReusedPack> reused = qualifies ? candidate.reuse(index, store, links) : Optional.empty();
            if (reused.isPresent()) {
                chosen.add(reused.get());
            } else if (added > 0) {
                passedOver.add(new Offer(index, candidate.bytes()));
            }
        }
        List<ReusedPack> packs = chosen.size() > MAX_PACKS ? chosen.subList(0, MAX_PACKS / 2) : chosen;
        chosen.stream().skip(packs.size()).forEach(pack -> passedOver.add(new Offer(pack.index(), pack.bytes())));
        return new SharingChoice(
                packs, common(passedOver, id -> beyondBase.contains(id) && !holds(packs, id), leastBytes));
    }

    /** Whether one of the packs has the object. */
    @Override
    public boolean contains(AnyObjectId id) {
        return holds(packs, id);
    }

    /**
     * The wanted objects of these packs. If some packs hold most of those, it is only what all of these hold. So a branch that is rewritten
     * between forks stays apart from the branches that all forks have.
     */
    private static Set<ObjectId> common(List<Offer> offers, ObjectIdSet wanted, long leastBytes) {
        Map<ObjectId, Long> lengths = new LinkedHashMap<>();
        for (Offer offer : offers) {
            for (int place = 0; place < offer.index().size(); place++) {
                ObjectId id = offer.index().objectAt(place);
                if (wanted.contains(id)) {
                    lengths.putIfAbsent(id, offer.index().length(place, offer.bytes()));
                }
            }
        }
        long offered = sum(lengths, id -> true);
        for (Offer offer : offers) {
            if (sum(lengths, offer.index()) > offered / 2) {
                lengths.keySet().removeIf(id -> !offer.index().contains(id));
            }
        }
        return sum(lengths, id -> true) >= leastBytes ? lengths.keySet() : Set.of();
    }

    private static long sum(Map<ObjectId, Long> lengths, ObjectIdSet which) {
        return lengths.entrySet().stream()
                .filter(object -> which.contains(object.getKey()))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    private static boolean holds(List<ReusedPack> packs, AnyObjectId id) {
        return packs.stream().anyMatch(pack -> pack.index().contains(id));
    }
}
