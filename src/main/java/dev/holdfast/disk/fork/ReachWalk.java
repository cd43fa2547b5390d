package dev.holdfast.disk.fork;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.ObjectLinks;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.share.PackCandidate;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.io.function.IOStream;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectLoader;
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
    record Reach(ReachedBase base, Map<PackCandidate, CheckedIndex> packs, TypedObjectSet objects)
            implements ObjectIdSet {
        /** Whether the object is reached, and lies outside the base. */
        @Override
        public boolean contains(AnyObjectId id) {
            return objects.contains(id)
                    || (packs.values().stream().anyMatch(pack -> pack.contains(id)) && !base.contains(id));
        }
    }

    private record Candidate(PackCandidate pack, CheckedIndex index) {}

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
            ObjectStore store,
            Set<ObjectId> tips,
            ReachedBase base,
            List<PackCandidate> candidates,
            OutlineCache outlines)
            throws IOException {
        try (ObjectReader reader = store.unmeteredReader()) {
            ReachWalk walk = new ReachWalk(reader, store.memory(), outlines, tips, base);
            walk.walkHistory(candidates);
            if (base.exists() && !walk.metBaseTip) {
                return run(store, tips, ReachedBase.NONE, candidates, outlines);
            }
            walk.makeOutlines();
            walk.read(walk.unreadTrees);
            return new Reach(
                    base, walk.reached.stream().collect(Collectors.toMap(Candidate::pack, Candidate::index)), walk.met);
        }
    }

    private void walkHistory(List<PackCandidate> candidates) throws IOException {
        for (PackCandidate pack : candidates) {
            pack.index()
                    .map(index -> new Candidate(pack, index))
                    .ifPresent(candidate -> outlines.find(PackOutline.Key.of(candidate.index(), base))
                            .ifPresentOrElse(
                                    outline -> watch(candidate, outline), () -> withoutOutline.add(candidate)));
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
            if (isWorthOutlining(candidate)) {
                CheckedIndex index = candidate.index();
                memory.take((long) BYTES_PER_OBJECT * index.size());
                PackOutline outline = PackOutline.of(index, linksOf(candidate), base);
                outlines.add(PackOutline.Key.of(index, base), outline);
                watch(candidate, outline);
                passOverReachedPacks();
            }
        }
    }

    /** Git and JGit write commits and tags first. So the first object that is not reached rules out a pack of a million pins. */
    private boolean isWorthOutlining(Candidate candidate) throws IOException {
        boolean own = candidate.pack() instanceof PackCandidate.Own;
        for (ObjectId id : candidate.index().objects()) {
            if (!isReached(id)) {
                return (own || IOStream.of(candidate.index().objects()).allMatch(reader::has))
                        && !isHistory(reader.open(id).getType());
            }
        }
        return own;
    }

    /** A pack of the parent's is checked as it is read. A relative's is checked when it is linked, so the parent's copies are read. */
    private TypedObjectSet linksOf(Candidate candidate) throws IOException {
        TypedObjectSet links = new TypedObjectSet();
        if (candidate.pack() instanceof PackCandidate.Own own) {
            own.pack().verify(links);
            Optional<Damage> damage = own.pack().damage();
            if (damage.isPresent()) {
                throw damage.get();
            }
            return links;
        }
        for (ObjectId id : candidate.index().objects()) {
            ObjectLoader object = reader.open(id);
            if (object.getType() != Constants.OBJ_BLOB) {
                ObjectLinks.visit(object.getType(), object.getCachedBytes(Integer.MAX_VALUE), links::add);
            }
        }
        return links;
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
