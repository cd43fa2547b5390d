package dev.holdfast.disk.repack;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.Retention;
import dev.holdfast.model.Sha;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * Rewrites a replica's packs beside live reads and writes. JGit's own collector is not safe there: it goes by file age,
 * and shares no lock with writers.
 *
 * <ol>
 *   <li>Check every index, and note the packs that there are. From here on, packs that arrive record what they depend on.
 *   <li>Bring all that is retained, or still in its grace period, into new packs, and prove that: see {@link PackRewrite}.
 *   <li>Under the replica's lock: write what the retained set or a late pack has come to need into one more pack, so that
 *       no reader misses it. Then move the old packs aside, raise the fence, and do that once more from aside.
 *   <li>Retire what is aside. It is deleted when the reads that began before have ended.
 * </ol>
 *
 * A pin stored before the last reading is seen by it; one stored after finds the commit already gone. A write that was
 * prepared before the packs moved either committed before the fence, and is seen, or fails at it. A crash before the last step
 * loses nothing, since opening the replica puts back what is aside.
 */
public final class Repack implements Closeable {
    private final OpenReplica replica;
    private final ObjectStore store;
    private final List<ObjectId> lateLinks;
    private final List<StoredPack> old;
    private final long generation;

    /** What a run leaves: how many objects it pruned, and how many wait for their grace period to end. */
    public record Outcome(long pruned, long unreachable) {}

    private Repack(OpenReplica replica) throws IOException {
        this.replica = replica;
        this.store = replica.objects();
        this.old = store.packs().all();
        this.generation = replica.stamp().version().generation();
        this.lateLinks = store.beginRepack();
    }

    public static Outcome prune(OpenReplica replica, String defaultBranch, Retention.Source source) throws IOException {
        try (Repack repack = begin(replica)) {
            return repack.prune(defaultBranch, source);
        }
    }

    /** Rolls small packs into one. Every object stays, so nothing need be asked of PostgreSQL. */
    public static void merge(OpenReplica replica) throws IOException {
        try (Repack repack = begin(replica)) {
            repack.merge();
        }
    }

    /** Writes the base's bitmaps or the commit graph again, if they are damaged. */
    public static void rebuildHistoryIndexes(OpenReplica replica) throws IOException {
        try (Repack repack = begin(replica);
                ObjectReader reader = repack.store.unmeteredReader()) {
            repack.store.history().rebuild(reader);
        }
    }

    @Override
    public void close() {
        store.endRepack();
    }

    private static Repack begin(OpenReplica replica) throws IOException {
        replica.objects().packs().requireWholeOnDisk();
        return replica.lock().hold(() -> new Repack(replica));
    }

    private Outcome prune(String defaultBranch, Retention.Source source) throws IOException {
        replica.refs().compact();
        PackRewrite.Result rewritten =
                PackRewrite.run(replica, old, RetainedRoots.read(replica, generation, defaultBranch, source));
        Set<ObjectId> doomed = rewritten.unneeded();
        replica.lock().runPatiently(() -> {
            try (ObjectReader reader = store.unmeteredReader()) {
                rescue(reader, source, doomed);
            }
            store.retire(rewritten.going(), aside -> {
                source.fence();
                rescueFrom(aside, source, doomed);
            });
        });
        return new Outcome(doomed.size(), rewritten.waiting());
    }

    private void merge() throws IOException {
        List<StoredPack> small = chooseToMerge();
        try (Closeable memory = store.resources().reserveMemory(store.id(), PackSet.countObjects(small));
                ObjectReader reader = store.unmeteredReader()) {
            store.add(reader, TypedObjectSet.inPacks(reader, small, id -> false));
        }
        replica.lock().runPatiently(() -> store.retire(small, aside -> {}));
    }

    /** The largest are left for a later merge if the heap is too small for all of them. */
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

    /** The walk goes only through doomed objects, and those are all aside, so it needs no other pack. */
    private void rescueFrom(Path aside, Retention.Source source, Set<ObjectId> doomed) throws IOException {
        try (ObjectDirectory packs = JGitSetup.objectDirectory(aside);
                ObjectReader reader = new HashingReader(packs)) {
            rescue(reader, source, doomed);
        }
    }

    /** Copies into a new pack those of the {@code doomed} objects that have come to be needed, which then are doomed no more. */
    private void rescue(ObjectReader reader, Retention.Source source, Set<ObjectId> doomed) throws IOException {
        Stream<ObjectId> roots = Stream.concat(source.readNews(generation).stream(), replica.holds().tips().stream())
                .map(Sha::objectId);
        TypedObjectSet needed = TypedObjectSet.closure(
                reader, Stream.concat(roots, lateLinks.stream()).toList(), id -> !doomed.contains(id.toObjectId()));
        store.add(reader, needed);
        needed.forEach(doomed::remove);
    }
}
