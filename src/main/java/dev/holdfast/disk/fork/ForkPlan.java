package dev.holdfast.disk.fork;

import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.share.CandidateSearch;
import dev.holdfast.disk.share.PackCandidate;
import dev.holdfast.disk.share.Relatives;
import dev.holdfast.disk.share.ReusedPack;
import dev.holdfast.disk.share.SharingChoice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Which packs a fork shares, and which objects it copies from its parent.
 *
 * @param shared the packs beside the base: the parent's, and those of earlier forks
 * @param copied the objects of each pack that is to be written
 */
record ForkPlan(Optional<StoredPack> base, List<ReusedPack> shared, List<TypedObjectSet> copied) {
    /** Blocks. Plans a fork whose refs point at the tips, which must all be stored. Relatives' packs are linked into {@code links}. */
    static ForkPlan of(
            ObjectStore parent, Set<ObjectId> tips, Relatives relatives, OutlineCache outlines, ScratchDirectory links)
            throws IOException {
        List<PackCandidate> candidates = candidates(parent, relatives);
        Optional<StoredPack> base = parent.packs().base();
        ReachedBase assumed = base.isPresent() ? ReachedBase.of(base.get().requireIndex()) : ReachedBase.NONE;
        ReachWalk.Reach reach = ReachWalk.run(parent, tips, assumed, candidates, outlines);
        SharingChoice choice = choose(parent, reach, candidates, links);
        return new ForkPlan(
                reach.base().exists() ? base : Optional.empty(), choice.packs(), copied(parent, reach, choice));
    }

    /** The parent's packs come first, since they need no check. */
    private static List<PackCandidate> candidates(ObjectStore parent, Relatives relatives) throws IOException {
        List<StoredPack> packs = new ArrayList<>();
        parent.runLocked(() -> packs.addAll(parent.packs().all()));
        List<PackCandidate> candidates = new ArrayList<>();
        for (StoredPack pack : packs) {
            candidates.add(new PackCandidate.Own(pack, pack.bytes(), pack.isShared()));
        }
        candidates.addAll(new CandidateSearch(parent, List.of(), relatives).others());
        long leastBytes = SharingChoice.leastBytes(parent);
        candidates.removeIf(pack -> pack.kind() == PackKind.BASE || pack.bytes() < leastBytes);
        return candidates;
    }

    /** If few of the parent's packs are reached, they are all taken, without a look at their objects. */
    private static SharingChoice choose(
            ObjectStore parent, ReachWalk.Reach reach, List<PackCandidate> candidates, ScratchDirectory links)
            throws IOException {
        List<ReusedPack> first = new ArrayList<>();
        List<PackCandidate> others = new ArrayList<>();
        boolean few = reach.packs().keySet().stream()
                        .filter(PackCandidate.Own.class::isInstance)
                        .count()
                <= SharingChoice.MAX_PACKS / 2;
        for (PackCandidate pack : candidates) {
            CheckedIndex reached = reach.packs().get(pack);
            if (few && reached != null && pack instanceof PackCandidate.Own own) {
                first.add(new ReusedPack.Kept(own.pack(), reached, own.bytes()));
            } else if (reached != null || pack.shared() || pack instanceof PackCandidate.OfRelative) {
                others.add(pack);
            }
        }
        others.sort(PackCandidate.bestFirst());
        return SharingChoice.of(parent, first, others, reach.base().objects(), reach, links);
    }

    private static List<TypedObjectSet> copied(ObjectStore parent, ReachWalk.Reach reach, SharingChoice choice)
            throws IOException {
        TypedObjectSet objects = reach.objects();
        try (ObjectReader reader = parent.reader()) {
            for (CheckedIndex pack : reach.packs().values()) {
                if (choice.packs().stream()
                        .noneMatch(shared -> shared.index().packChecksum().equals(pack.packChecksum()))) {
                    for (ObjectId id : pack.objects()) {
                        if (!objects.contains(id)
                                && !choice.contains(id)
                                && !reach.base().contains(id)) {
                            objects.add(id, reader.open(id).getType());
                        }
                    }
                }
            }
        }
        TypedObjectSet common = new TypedObjectSet();
        TypedObjectSet rest = new TypedObjectSet();
        for (TypedObjectSet.Link object : objects) {
            if (!choice.contains(object)) {
                (choice.common().contains(object) ? common : rest).add(object, object.type());
            }
        }
        return Stream.of(common, rest).filter(pack -> !pack.isEmpty()).toList();
    }
}
