package dev.holdfast.disk.fork;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.ObjectLinks;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Finds exactly what a fork's refs reach in its parent: the packs that they reach wholly, and the single objects besides.
 *
 * <ol>
 *   <li>Walk the commits and tags. Stop at the base, on the assumption that it is reached. Start over without it if its tip was not met.
 *   <li>Make the {@link PackOutline} of each candidate that has none, unless the candidate plainly holds a commit that is not reached.
 *   <li>Walk the trees.
 * </ol>
 *
 * Throughout, a candidate counts as reached as soon as the last of its roots is, and the walk goes on from its exits. So once the outlines
 * are known, the walk reads little more than what lies in no candidate. Not thread-safe.
 */
final class ReachWalk {
    /** An object in the walk's set and queue, and in the set of those that are copied. */
    private static final int BYTES_PER_OBJECT = 128;

    private final ObjectReader reader;
    private final MemoryClaim memory;
    private final OutlineCache outlines;
    private final Set<ObjectId> tips;
    private final ReachedBase base;

    private final List<Candidate> withoutOutline = new ArrayList<>();
    private final List<Outlined> unreached = new ArrayList<>();
    private final List<Candidate> reached = new ArrayList<>();
    private final TypedObjectSet met = new TypedObjectSet();
    private final Queue<TypedObjectSet.Link> unreadHistory = new ArrayDeque<>();
    private final Queue<TypedObjectSet.Link> unreadTrees = new ArrayDeque<>();
    private boolean metBaseTip;

    /**
     * What the tips reach.
     *
     * @param packs the candidates that are reached wholly
     * @param objects all else that is reached outside the base, and perhaps some objects of those packs
     */
    record Reach(ReachedBase base, List<StoredPack> packs, TypedObjectSet objects) {}

    private record Candidate(StoredPack pack, CheckedIndex index) {}

    private record Outlined(Candidate candidate, Set<ObjectId> unreachedRoots, List<PackOutline.Exit> exits) {}

    private ReachWalk(
            ObjectReader reader, MemoryClaim memory, OutlineCache outlines, Set<ObjectId> tips, ReachedBase base) {
        this.reader = reader;
        this.memory = memory;
        this.outlines = outlines;
        this.tips = tips;
        this.base = base;
        this.metBaseTip = tips.contains(base.tip());
    }

    /** Walks from the tips, which must all be stored. The {@code candidates} are the packs, other than a base, that could be shared. */
    static Reach run(
            ObjectStore store, Set<ObjectId> tips, ReachedBase base, List<StoredPack> candidates, OutlineCache outlines)
            throws IOException {
        try (ObjectReader reader = store.unmeteredReader()) {
            ReachWalk walk = new ReachWalk(reader, store.memory(), outlines, tips, base);
            walk.walkHistory(candidates);
            if (base.pack().isPresent() && !walk.metBaseTip) {
                return run(store, tips, ReachedBase.NONE, candidates, outlines);
            }
            walk.makeOutlines();
            walk.read(walk.unreadTrees);
            return new Reach(base, walk.reached.stream().map(Candidate::pack).toList(), walk.met);
        }
    }

    private void walkHistory(List<StoredPack> candidates) throws IOException {
        for (StoredPack pack : candidates) {
            Candidate candidate = new Candidate(pack, pack.requireIndex());
            outlines.find(candidate.index(), base)
                    .ifPresentOrElse(outline -> watch(candidate, outline), () -> withoutOutline.add(candidate));
        }
        passOverReachedPacks();
        // The newer tips go first. They lead to the roots of the outlined packs, whose own tips then need not be read.
        walkFrom(tip ->
                unreached.stream().noneMatch(pack -> pack.candidate().index().contains(tip)));
        walkFrom(tip -> true);
    }

    private void walkFrom(ObjectIdSet someTips) throws IOException {
        for (ObjectId tip : tips) {
            if (someTips.contains(tip) && !met.contains(tip) && !inReachedPack(tip)) {
                meet(tip, reader.open(tip).getType());
            }
        }
        read(unreadHistory);
    }

    private void makeOutlines() throws IOException {
        for (Candidate candidate : withoutOutline) {
            if (!beginsWithUnreachedHistory(candidate.index())) {
                PackOutline outline = PackOutline.of(candidate.pack(), base, memory);
                outlines.add(candidate.index(), base, outline);
                watch(candidate, outline);
            }
        }
        passOverReachedPacks();
    }

    /** Git and JGit write commits and tags first. So this rules out a pack of a million pins without reading it. */
    private boolean beginsWithUnreachedHistory(CheckedIndex index) throws IOException {
        for (ObjectId id : index.objects()) {
            if (!isReached(id)) {
                return isHistory(reader.open(id).getType());
            }
        }
        return false;
    }

    private void watch(Candidate candidate, PackOutline outline) {
        Set<ObjectId> roots = new HashSet<>(outline.roots());
        roots.removeIf(this::isReached);
        unreached.add(new Outlined(candidate, roots, outline.exits()));
    }

    private void read(Queue<TypedObjectSet.Link> unread) throws IOException {
        while (!unread.isEmpty()) {
            TypedObjectSet.Link next = unread.remove();
            if (!inReachedPack(next)) {
                byte[] content = reader.open(next, next.type()).getCachedBytes(Integer.MAX_VALUE);
                ObjectLinks.visit(next.type(), content, this::meet);
                passOverReachedPacks();
            }
        }
    }

    private void meet(AnyObjectId id, int type) throws IOException {
        metBaseTip |= base.isTip(id);
        if (met.contains(id) || inReachedPack(id)) {
            return;
        }
        memory.take(BYTES_PER_OBJECT);
        TypedObjectSet.Link object = met.add(id, type);
        unreached.forEach(pack -> pack.unreachedRoots().remove(object));
        if (type != Constants.OBJ_BLOB) {
            (isHistory(type) ? unreadHistory : unreadTrees).add(object);
        }
    }

    /** Reaching one pack may reach the last root of another. */
    private void passOverReachedPacks() throws IOException {
        Optional<Outlined> next = unreached.stream()
                .filter(pack -> pack.unreachedRoots().isEmpty())
                .findFirst();
        if (next.isEmpty()) {
            return;
        }
        Candidate whole = next.get().candidate();
        unreached.removeIf(pack -> pack.candidate().equals(whole));
        reached.add(whole);
        unreached.forEach(pack -> pack.unreachedRoots().removeIf(whole.index()::contains));
        for (PackOutline.Exit exit : next.get().exits()) {
            meet(exit.id(), exit.type());
        }
        passOverReachedPacks();
    }

    private boolean isReached(ObjectId id) {
        return tips.contains(id) || met.contains(id) || inReachedPack(id);
    }

    private boolean inReachedPack(AnyObjectId id) {
        for (Candidate whole : reached) {
            if (whole.index().contains(id)) {
                return true;
            }
        }
        return base.contains(id);
    }

    private static boolean isHistory(int type) {
        return type == Constants.OBJ_COMMIT || type == Constants.OBJ_TAG;
    }
}
