package dev.holdfast.disk.repack;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.Retention;
import dev.holdfast.disk.share.Relatives;
import dev.holdfast.disk.share.Relinker;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Rewrites a replica's packs beside live reads and writes. JGit's own collector is not safe for that: it goes by file age, and shares no
 * lock with writers.
 *
 * <ol>
 *   <li>Check every index, and note the packs that exist. From here on, each pack that arrives records what it depends on.
 *   <li>Copy all that is retained, or still in its grace period, into new packs, unless a pack that stays has it: see {@link PackRewrite}.
 *       The other objects are <i>doomed</i>.
 *   <li>Under the replica's lock, <i>rescue</i> the doomed objects that the retained set or a late pack has come to need: copy them into
 *       one more pack, so that no reader misses them. Then move the old packs aside, raise the fence, and rescue once more.
 *   <li>Retire the old packs. Their files are deleted when the reads that began earlier have ended.
 * </ol>
 *
 * The last rescue sees every pin that was stored before it. A pin that is stored later finds its commit already gone. A write that was
 * prepared before the packs moved either commits before the fence is raised, and is seen, or fails at the fence. A crash before the last
 * step loses nothing, since opening the replica puts back the packs that are aside.
 */
public final class Repack implements Closeable {
    private final OpenReplica replica;
    private final ObjectStore store;
    private final List<ObjectId> lateDependencies;
    private final List<StoredPack> old;
    private final long generation;

    /** The result of a run: how many objects it pruned, and how many wait for their grace period to end. */
    public record Outcome(long pruned, long unreachable) {}

    private Repack(OpenReplica replica) throws IOException {
        this.replica = replica;
        this.store = replica.objects();
        this.old = store.packs().all();
        this.generation = replica.stamp().version().generation();
        this.lateDependencies = store.changes().beginRepack();
    }

    /** Runs housekeeping on the replica, and shares what packs it can with the relatives. */
    public static Outcome prune(OpenReplica replica, String defaultBranch, Retention.Source source, Relatives relatives)
            throws IOException {
        new Relinker(relatives.all()).relink(replica.objects());
        try (Repack repack = begin(replica)) {
            return repack.prune(defaultBranch, source, relatives);
        }
    }

    /** Merges small packs into one. Every object stays, so PostgreSQL need not be asked what is retained. */
    public static void merge(OpenReplica replica) throws IOException {
        try (Repack repack = begin(replica)) {
            ObjectStore store = repack.store;
            List<StoredPack> small = repack.chooseToMerge();
            try (Closeable memory = store.resources().reserveMemory(store.id(), PackSet.countObjects(small));
                    ObjectReader reader = store.unmeteredReader()) {
                store.add(reader, TypedObjectSet.inPacks(reader, small, id -> false));
            }
            replica.lock().runPatiently(() -> store.changes().retire(small, aside -> {}));
        }
    }

    /** Rebuilds the base pack's bitmaps or the commit graph, if they are damaged. */
    public static void rebuildHistoryIndexes(OpenReplica replica) throws IOException {
        try (Repack repack = begin(replica)) {
            repack.rebuildHistoryIndexes();
        }
    }

    @Override
    public void close() {
        store.changes().endRepack();
    }

    private static Repack begin(OpenReplica replica) throws IOException {
        replica.objects().packs().requireUndamagedOnDisk();
        return replica.lock().hold(() -> new Repack(replica));
    }

    private void rebuildHistoryIndexes() throws IOException {
        try (ObjectReader reader = store.unmeteredReader()) {
            store.history().rebuild(reader);
        }
    }

    private Outcome prune(String defaultBranch, Retention.Source source, Relatives relatives) throws IOException {
        replica.refs().compact();
        // A base with damaged bitmaps or a damaged graph would be replaced, and so no longer shared.
        Optional<StoredPack> base = store.packs().base();
        if (base.isPresent() && base.get().isShared() && !store.history().recheck()) {
            rebuildHistoryIndexes();
        }
        RetainedRoots roots = RetainedRoots.read(replica, generation, defaultBranch, source);
        PackRewrite.Result rewritten = new PackRewrite(replica, old, roots, relatives).run();
        Set<ObjectId> doomed = rewritten.unneeded();
        replica.lock().runPatiently(() -> {
            try (ObjectReader reader = store.unmeteredReader()) {
                rescue(reader, source, doomed);
            }
            store.changes().retire(rewritten.replaced(), aside -> {
                source.fence();
                // A rescue walks only doomed objects, and those are all in the packs that were moved aside.
                try (ObjectDirectory packs = JGitSetup.objectDirectory(aside);
                        ObjectReader reader = new HashingReader(packs)) {
                    rescue(reader, source, doomed);
                }
            });
        });
        return new Outcome(doomed.size(), rewritten.waiting());
    }

    /** If the heap is too small to merge all the chosen packs, the largest are left for a later merge. */
    private List<StoredPack> chooseToMerge() throws IOException {
        Set<String> names = PackCensus.of(replica).toMerge();
        List<StoredPack> chosen = old.stream()
                .filter(pack -> names.contains(pack.name()))
                .sorted(Comparator.comparingLong(StoredPack::bytes))
                .toList();
        while (chosen.size() > 2 && !store.resources().canPack(PackSet.countObjects(chosen))) {
            chosen = chosen.subList(0, chosen.size() - 1);
        }
        return chosen;
    }

    /** Copies the doomed objects that have come to be needed into a new pack, and removes them from {@code doomed}. */
    private void rescue(ObjectReader reader, Retention.Source source, Set<ObjectId> doomed) throws IOException {
        List<ObjectId> roots = new ArrayList<>();
        source.readRecent(generation).forEach(sha -> roots.add(sha.objectId()));
        replica.writeHolds().tips().forEach(sha -> roots.add(sha.objectId()));
        roots.addAll(lateDependencies);
        TypedObjectSet needed = TypedObjectSet.closure(reader, roots, id -> !doomed.contains(id.toObjectId()));
        store.add(reader, needed);
        needed.forEach(doomed::remove);
    }
}
