package dev.holdfast.disk.repack;

import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.graph.History;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.BasePack;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOStream;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Decides on a run's base pack.
 *
 * <ol>
 *   <li>Reuse the best of the replica's own base and its relatives' whose tip is in the default branch's history, and near enough. A base
 *       is exactly its tip's history, so it brings in no foreign object. The replica's own base, if shared, needs only a retained tip.
 *   <li>Otherwise write a base. If most of the branch's history is in a pack that a relative has too, the base ends where that pack does.
 *       Relatives whose branches have gone other ways from there can then link it.
 * </ol>
 */
final class BaseChoice {
    /**
     * A shared base is left once the branch's unshared growth takes more than half the space of the shared packs. Forks keep each old base
     * on disk, so the bases must grow fast enough for all old ones together to stay small. Only bytes count, since sharing saves bytes.
     */
    private static final int MAX_GROWTH_DIVISOR = 2;

    /** How many packs each step walks the history for. */
    private static final int MAX_WALKS = 4;

    private final ObjectStore store;
    private final CandidateSearch candidates;
    private final Set<ObjectId> roots;
    private final Optional<ObjectId> defaultTip;
    private final ScratchDirectory links;

    /** The tips of the bases that the branch has outgrown. */
    private final Set<ObjectId> outgrown = new HashSet<>();

    /** A base to reuse, and the packs that are shared beside it. */
    record Reuse(ReusedPack base, SharedPacks shared) {}

    BaseChoice(
            ObjectStore store,
            CandidateSearch candidates,
            Set<ObjectId> roots,
            Optional<ObjectId> defaultTip,
            ScratchDirectory links) {
        this.store = store;
        this.candidates = candidates;
        this.roots = roots;
        this.defaultTip = defaultTip;
        this.links = links;
    }

    Optional<Reuse> reuse() throws IOException {
        int walks = 0;
        for (PackCandidate base : candidates.bases()) {
            boolean own = base instanceof PackCandidate.Own;
            CheckedIndex index = own || walks < MAX_WALKS ? base.index().orElse(null) : null;
            if (index == null || !store.packs().holds(BasePack.tip(index))) {
                continue;
            }
            walks++;
            Optional<Reuse> reuse = own && !base.shared() ? keepUnshared(base, index) : share(base, index);
            if (reuse.isPresent()) {
                return reuse;
            }
        }
        return Optional.empty();
    }

    /** The tip of the base to write, once {@link #reuse} has found none. Empty while the default branch does not exist. */
    Optional<ObjectId> newTip() throws IOException {
        if (defaultTip.isEmpty()) {
            return defaultTip;
        }
        List<PackCandidate> own = Stream.concat(candidates.bases().stream(), candidates.others().stream())
                .filter(pack -> pack instanceof PackCandidate.Own && pack.shared())
                .sorted(PackCandidate.bestFirst())
                .toList();
        Stream<PackCandidate> ofRelatives =
                candidates.bases().stream().filter(pack -> pack instanceof PackCandidate.OfRelative);
        for (PackCandidate pack : Stream.concat(own.stream().limit(1), ofRelatives)
                .limit(MAX_WALKS)
                .toList()) {
            CheckedIndex index = pack.index().orElse(null);
            Optional<ObjectId> tip = index == null ? Optional.empty() : newestCommitIn(index);
            if (index != null && tip.isPresent() && !outgrown.contains(tip.get()) && holdsMostOfBranch(index)) {
                return tip;
            }
        }
        return defaultTip;
    }

    private Optional<Reuse> keepUnshared(PackCandidate base, CheckedIndex index) throws IOException {
        if (BasePack.reusable(store, defaultTip).isEmpty()) {
            outgrown.add(BasePack.tip(index));
            return Optional.empty();
        }
        SharedPacks shared = SharedPacks.choose(store, candidates.others(), roots, index, links);
        return base.reuse(index, store, links).map(reused -> new Reuse(reused, shared));
    }

    private Optional<Reuse> share(PackCandidate base, CheckedIndex index) throws IOException {
        ObjectId tip = BasePack.tip(index);
        AtomicBoolean reachesTip = new AtomicBoolean();
        ObjectIdSet inBase = id -> {
            reachesTip.compareAndSet(false, tip.equals(id));
            return index.contains(id);
        };
        TypedObjectSet growth = walk(defaultTip.stream().toList(), inBase);
        if (!reachesTip.get() && base instanceof PackCandidate.Own) {
            walk(roots, inBase);
        }
        if (!reachesTip.get() || !IOStream.of(index.objects()).allMatch(store.packs()::holds)) {
            return Optional.empty();
        }
        SharedPacks shared = SharedPacks.choose(store, candidates.others(), roots, index, links);
        long unshared = storedBytes(id -> growth.contains(id) && !shared.contains(id));
        if (unshared > (base.bytes() + shared.bytes()) / MAX_GROWTH_DIVISOR) {
            outgrown.add(tip);
            return Optional.empty();
        }
        return base.reuse(index, store, links).map(reused -> new Reuse(reused, shared));
    }

    /** Growth that lies in the replica's other shared packs counts with the pack, as it does for a base. */
    private boolean holdsMostOfBranch(CheckedIndex pack) throws IOException {
        List<CheckedIndex> shared = new ArrayList<>();
        for (PackCandidate other : candidates.others()) {
            if (other instanceof PackCandidate.Own) {
                other.index().ifPresent(shared::add);
            }
        }
        ObjectIdSet inShared = id -> pack.contains(id) || shared.stream().anyMatch(index -> index.contains(id));
        TypedObjectSet growth = walk(defaultTip.stream().toList(), pack);
        long unshared = storedBytes(id -> growth.contains(id) && !inShared.contains(id));
        return unshared <= storedBytes(inShared) / MAX_GROWTH_DIVISOR;
    }

    /** Of the commits at which the branch's history enters the pack, the one with the longest history. */
    private Optional<ObjectId> newestCommitIn(CheckedIndex pack) throws IOException {
        try (ObjectReader reader = store.unmeteredReader();
                MemoryClaim memory = store.resources().claimMemory()) {
            History history = store.history().open(reader, memory, () -> {});
            Deque<Integer> unvisited = new ArrayDeque<>(List.of(history.commit(defaultTip.orElseThrow())));
            BitSet seen = new BitSet();
            int newest = -1;
            while (!unvisited.isEmpty()) {
                int commit = unvisited.pop();
                if (seen.get(commit)) {
                    continue;
                }
                seen.set(commit);
                if (!pack.contains(history.id(commit))) {
                    Arrays.stream(history.parents(commit)).forEach(unvisited::push);
                } else if (newest < 0 || history.level(commit) > history.level(newest)) {
                    newest = commit;
                }
            }
            return newest < 0 ? Optional.empty() : Optional.of(history.id(newest));
        }
    }

    private TypedObjectSet walk(Collection<ObjectId> from, ObjectIdSet known) throws IOException {
        try (ObjectReader reader = store.unmeteredReader()) {
            return TypedObjectSet.closure(reader, from, known);
        }
    }

    private long storedBytes(ObjectIdSet objects) throws IOException {
        return BasePack.storedBytes(store.packs().all(), objects);
    }
}
