package dev.holdfast.disk.repack;

import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.graph.History;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.BasePack;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.share.CandidateSearch;
import dev.holdfast.disk.share.PackCandidate;
import dev.holdfast.disk.share.ReusedPack;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOStream;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * Decides on a run's base pack.
 *
 * <ol>
 *   <li>Reuse the best of the replica's own base and its relatives' whose tip is in the default branch's history, and near enough. A base
 *       is exactly its tip's history, so it brings in no foreign object. For its own shared base, any branch or tag may reach the tip.
 *   <li>Otherwise write a base. If most of the branch's history is in a pack that a relative has too, the base ends where that pack does.
 *       Relatives whose branches have gone other ways from there can then link it.
 * </ol>
 */
final class BaseChoice {
    /**
     * A shared base is left once the branch's growth takes more space than the base. Forks keep each old base on disk, and bases that
     * double take less than the newest one together. Growth that is shared too counts a third, since a new base would end its sharing. So
     * a base always holds a quarter of the branch. Only bytes count, since sharing saves bytes.
     */
    private static final int SHARED_GROWTH_DIVISOR = 3;

    /** A relative's base that lacks at most an eighth of the replica's own is as good, and saves the space of that. */
    private static final int AS_GOOD_DIVISOR = 8;

    /** An object in a walk's set and queue. */
    private static final int BYTES_PER_OBJECT = 128;

    /** How many packs each step walks the history for. */
    private static final int MAX_WALKS = 4;

    private final ObjectStore store;
    private final CandidateSearch candidates;
    private final RetainedRoots roots;
    private final Optional<ObjectId> defaultTip;
    private final ScratchDirectory links;

    /** The largest base that the branch has outgrown. */
    private @Nullable Outgrown outgrown;

    /** A base to reuse, and the packs that are shared beside it. */
    record Reuse(ReusedPack base, SharedPacks shared) {}

    /** A new base must add more than {@code leastGrowth} bytes to this one. */
    private record Outgrown(CheckedIndex index, long bytes, long leastGrowth) {}

    BaseChoice(ObjectStore store, CandidateSearch candidates, RetainedRoots roots, ScratchDirectory links) {
        this.store = store;
        this.candidates = candidates;
        this.roots = roots;
        this.defaultTip = roots.defaultTip();
        this.links = links;
    }

    Optional<Reuse> reuse() throws IOException {
        int walks = 0;
        for (PackCandidate base : smallerThanOwnLast(candidates.bases())) {
            boolean own = base instanceof PackCandidate.Own;
            boolean hopeful = own || (walks < MAX_WALKS && (outgrown == null || base.bytes() > outgrown.bytes()));
            CheckedIndex index = hopeful ? base.index().orElse(null) : null;
            if (index == null || !store.packs().holds(BasePack.tip(index))) {
                continue;
            }
            walks++;
            try (MemoryClaim memory = store.resources().claimMemory()) {
                // The run has reserved memory only for what lies outside its own base.
                long inOwnBase =
                        PackSet.countObjects(store.packs().base().stream().toList());
                memory.take(BYTES_PER_OBJECT * Math.max(0, inOwnBase - index.size()));
                Optional<Reuse> reuse = own && !base.shared() ? keepUnshared(base, index) : share(base, index);
                if (reuse.isPresent()) {
                    return reuse;
                }
            }
        }
        return Optional.empty();
    }

    /** The tip of the base to write, once {@link #reuse} has found none. Empty while the default branch does not exist. */
    Optional<ObjectId> newTip() throws IOException {
        if (defaultTip.isEmpty()) {
            return defaultTip;
        }
        Stream<PackCandidate> own = Stream.concat(candidates.bases().stream(), candidates.others().stream())
                .filter(pack -> pack instanceof PackCandidate.Own && pack.shared())
                .sorted(PackCandidate.bestFirst());
        Stream<PackCandidate> ofRelatives =
                candidates.bases().stream().filter(pack -> pack instanceof PackCandidate.OfRelative);
        for (PackCandidate pack : Stream.concat(own.limit(MAX_WALKS), ofRelatives.limit(MAX_WALKS))
                .toList()) {
            CheckedIndex index = pack.index().orElse(null);
            Optional<ObjectId> tip = index == null ? Optional.empty() : newestCommitIn(index);
            if (index != null && tip.isPresent() && addsEnough(tip.get()) && holdsMostOfBranch(index)) {
                return tip;
            }
        }
        return defaultTip;
    }

    private List<PackCandidate> smallerThanOwnLast(List<PackCandidate> bases) {
        long own = store.packs().base().map(StoredPack::bytes).orElse(0L);
        return bases.stream()
                .sorted(Comparator.comparing(base -> base.bytes() < own - own / AS_GOOD_DIVISOR))
                .toList();
    }

    /** A base whose tip was rewritten is not outgrown, and a smaller one may take its place. */
    private Optional<Reuse> keepUnshared(PackCandidate base, CheckedIndex index) throws IOException {
        if (BasePack.reusable(store, defaultTip).isEmpty()) {
            if (defaultTip.isPresent() && newestCommitIn(index).equals(Optional.of(BasePack.tip(index)))) {
                noteOutgrown(new Outgrown(index, base.bytes(), 0));
            }
            return Optional.empty();
        }
        SharedPacks shared = SharedPacks.choose(store, candidates.others(), roots.all(), index, links);
        return base.reuse(index, store, links).map(reused -> new Reuse(reused, shared));
    }

    /** A tip that only a pin or a grace period retains does not count, because no new fork could share that base. */
    private Optional<Reuse> share(PackCandidate base, CheckedIndex index) throws IOException {
        ObjectId tip = BasePack.tip(index);
        AtomicBoolean reachesTip = new AtomicBoolean();
        ObjectIdSet inBase = id -> {
            reachesTip.compareAndSet(false, tip.equals(id));
            return index.contains(id);
        };
        TypedObjectSet growth = walk(defaultTip.stream().toList(), inBase);
        if (!reachesTip.get() && base instanceof PackCandidate.Own) {
            walk(roots.branchesAndTags(), inBase);
        }
        if (!reachesTip.get() || !IOStream.of(index.objects()).allMatch(store.packs()::holds)) {
            return Optional.empty();
        }
        SharedPacks shared = SharedPacks.choose(store, candidates.others(), roots.all(), index, links);
        long unsharedGrowth = storedBytes(id -> growth.contains(id) && !shared.contains(id));
        long sharedGrowth = storedBytes(id -> growth.contains(id) && shared.contains(id));
        if (unsharedGrowth + sharedGrowth / SHARED_GROWTH_DIVISOR > base.bytes()) {
            noteOutgrown(new Outgrown(index, base.bytes(), base.bytes()));
            return Optional.empty();
        }
        return base.reuse(index, store, links).map(reused -> new Reuse(reused, shared));
    }

    private void noteOutgrown(Outgrown base) {
        outgrown = outgrown == null || base.bytes() > outgrown.bytes() ? base : outgrown;
    }

    private boolean addsEnough(ObjectId newTip) throws IOException {
        Outgrown old = outgrown;
        return old == null || storedBytes(walk(List.of(newTip), old.index())) > old.leastGrowth();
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
        return unshared <= storedBytes(inShared) / 2;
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
