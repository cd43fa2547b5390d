package dev.holdfast.disk.repack;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.graph.GraphWriter;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.pack.NewPack;
import dev.holdfast.disk.pack.PackEntries;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.BasePack;
import dev.holdfast.disk.replica.Bitmaps;
import dev.holdfast.disk.replica.CommitGraphFile;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.Retention;
import dev.holdfast.platform.errors.Cause;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.lib.BitmapIndex;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link Repack} that only adds packs. A failure before the last step leaves nothing behind.
 *
 * <ol>
 *   <li>Write the default branch's history into a base pack, unless the old base can be reused or JGit cannot parse that history.
 *   <li>Write all other retained objects into a <i>rest</i> pack, and unreachable objects in their grace period into a <i>waiting</i> pack.
 *   <li>Prove, by reading only those packs, that they hold the whole history of all these objects.
 *   <li>Install the new packs.
 * </ol>
 */
final class PackRewrite {
    /** The bytes that each object takes in the index, the bitmaps and the commit graph. */
    private static final int OVERHEAD_PER_OBJECT = 100;

    private static final Duration WAIT_FOR_GRAPH = Duration.ofDays(1);

    private final OpenReplica replica;
    private final ObjectStore store;
    private final PackResources resources;
    private final RetainedRoots roots;
    private final Optional<StoredPack> reusedBase;
    private final List<StoredPack> replaced;

    /** The objects of the old packs that go into no new pack. */
    private final Set<ObjectId> unneeded = new LinkedHashSet<>();

    /** When each object of the waiting pack was first seen unreachable. */
    private final Map<ObjectId, Instant> waiting = new HashMap<>();

    /**
     * What remains to be done once the new packs are installed.
     *
     * @param replaced the old packs, to be retired
     * @param unneeded the objects that only the old packs hold
     * @param waiting how many objects wait for their grace period to end
     */
    record Result(List<StoredPack> replaced, Set<ObjectId> unneeded, int waiting) {}

    private record NewPacks(Optional<Path> base, List<Path> others) {}

    PackRewrite(OpenReplica replica, List<StoredPack> old, RetainedRoots roots) throws IOException {
        this.replica = replica;
        this.store = replica.objects();
        this.resources = store.resources();
        this.roots = roots;
        this.reusedBase = BasePack.reusable(store, roots.defaultTip());
        this.replaced = exceptReusedBase(old);
    }

    Result run() throws IOException {
        Optional<ObjectId> newTip = roots.defaultTip().filter(tip -> reusedBase.isEmpty());
        try (Closeable reservation = resources.reserveForRepack(store.id(), countObjects());
                ScratchDirectory work = store.packs().files().scratch();
                ObjectReader reader = store.unmeteredReader()) {
            // Building the commit graph takes as long as all the other steps, and depends on none of them.
            Optional<Future<byte[]>> graph = newTip.map(tip -> resources.inBackground(() -> buildGraph(reader, tip)));
            try {
                NewPacks written = write(newTip, reader, work);
                prove(written, work);
                if (written.base().isPresent()) {
                    store.installBase(written.base().get(), saveGraph(graph.orElseThrow(), work));
                }
                forEach(written.others(), pack -> store.install(pack, List.of()));
                if (written.base().isEmpty() && reusedBase.isEmpty()) {
                    Files.deleteIfExists(store.history().graphPath());
                }
            } finally {
                graph.ifPresent(building -> building.cancel(true));
            }
        }
        UnreachableSince.write(replica, waiting, resources.disk());
        return new Result(replaced, unneeded, waiting.size());
    }

    private NewPacks write(Optional<ObjectId> newTip, ObjectReader reader, ScratchDirectory work) throws IOException {
        try (NewPack base =
                NewPack.reaching(PackKind.BASE, reader, newTip.stream().toList(), id -> false)) {
            ObjectIdSet inBase = reusedBase.isPresent() ? reusedBase.get().requireIndex() : base;
            try (NewPack rest = NewPack.reaching(PackKind.REST, reader, roots.all(), inBase);
                    NewPack grace = NewPack.of(PackKind.WAITING, reader, chooseWaiting(reader, inBase, rest))) {
                requireIntactInReusedBase();
                requireRoom(id -> base.contains(id) || rest.contains(id) || grace.contains(id));
                Disk disk = resources.disk();
                Optional<Path> newBase = base.write(work, disk);
                Stream<Path> others = Stream.concat(rest.write(work, disk).stream(), grace.write(work, disk).stream());
                return new NewPacks(newBase, others.toList());
            }
        }
    }

    /** Chooses the unreachable objects that are still in their grace period, with their history. The others become {@code unneeded}. */
    private TypedObjectSet chooseWaiting(ObjectReader reader, ObjectIdSet base, ObjectIdSet rest) throws IOException {
        ObjectIdSet live = id -> base.contains(id) || rest.contains(id);
        for (StoredPack pack : replaced) {
            for (ObjectId id : pack.requireIndex().objects()) {
                if (!live.contains(id)) {
                    unneeded.add(id);
                }
            }
        }
        Retention retention = roots.retention();
        TypedObjectSet expired = TypedObjectSet.closure(reader, store.present(retention.expired()), live);
        Map<ObjectId, Instant> before = UnreachableSince.read(replica);
        Function<ObjectId, Instant> firstSeen = id -> before.getOrDefault(id, retention.now());
        List<ObjectId> inGracePeriod = unneeded.stream()
                .filter(id -> !expired.contains(id) && firstSeen.apply(id).isAfter(retention.cutoff()))
                .toList();
        TypedObjectSet chosen = TypedObjectSet.closure(reader, inGracePeriod, live);
        chosen.forEach(id -> waiting.put(id, firstSeen.apply(id)));
        unneeded.removeIf(chosen::contains);
        return chosen;
    }

    /** An old pack's copy of an object that is also in the reused base is about to be dropped, so the base's copy must be intact. */
    private void requireIntactInReusedBase() throws IOException {
        if (reusedBase.isEmpty()) {
            return;
        }
        try (PackEntries base = reusedBase.get().entries()) {
            for (StoredPack pack : replaced) {
                for (ObjectId id : pack.requireIndex().objects()) {
                    if (base.index().contains(id)
                            && !base.intactWithBases(base.index().placeOf(id))) {
                        throw reusedBase.get().damagedAt(id);
                    }
                }
            }
        }
    }

    private void requireRoom(ObjectIdSet written) throws IOException {
        List<StoredPack> sources = exceptReusedBase(store.packs().all());
        long overhead = OVERHEAD_PER_OBJECT * countObjects();
        long spare = resources.disk().spareBytes();
        if (overhead + sources.stream().mapToLong(StoredPack::bytes).sum() <= spare) {
            return;
        }
        long needed = overhead + BasePack.storedBytes(sources, written);
        if (needed > spare) {
            throw Cause.RESOURCE_EXHAUSTED.because(
                    ("Housekeeping of repository %s needs %d MiB of free space above the reserve, and the "
                                    + "disk has %d MiB. Nothing was removed. Free some space, or make the disk larger.")
                            .formatted(store.id(), 1 + (needed >> 20), Math.max(0, spare) >> 20));
        }
    }

    /**
     * Walks everything that is retained, reading only the new packs. The old base was proved when it was written. So if the old base is
     * reused, the walk stops at it. Otherwise the old bitmaps tell what the old base's commits reach, and all of that must be in the new
     * base.
     */
    private void prove(NewPacks written, ScratchDirectory work) throws IOException {
        Optional<Bitmaps> oldBitmaps =
                store.history().bitmaps().filter(bitmaps -> bitmaps.pack().kind() == PackKind.BASE);
        try (ObjectDirectory fresh = JGitSetup.objectDirectory(work.directory());
                ObjectReader reader = new HashingReader(fresh) {
                    @Override
                    public @Nullable BitmapIndex getBitmapIndex() {
                        return oldBitmaps.map(Bitmaps::newIndex).orElse(null);
                    }
                }) {
            ObjectIdSet inBase = reusedBase.isPresent() ? reusedBase.get().requireIndex() : id -> false;
            if (written.base().isPresent()) {
                inBase = proveBase(written.base().get(), reader);
            }
            TypedObjectSet.closure(reader, roots.all(), inBase).extend(reader, waiting.keySet(), inBase);
        }
    }

    private CheckedIndex proveBase(Path pack, ObjectReader reader) throws IOException {
        try (PackEntries entries = PackEntries.ofNew(pack)) {
            Bitmaps.write(entries, reader, PackFiles.part(pack, PackFiles.BITMAP), resources.disk());
            return entries.index();
        }
    }

    private byte[] buildGraph(ObjectReader callersReader, ObjectId tip) throws IOException {
        try (ObjectReader reader = callersReader.newReader()) {
            return GraphWriter.write(reader, tip, store.history().graph());
        }
    }

    private Path saveGraph(Future<byte[]> building, ScratchDirectory work) throws IOException {
        try {
            byte[] graph = PackResources.result(building, WAIT_FOR_GRAPH);
            Path file = work.directory().resolve(CommitGraphFile.NAME);
            resources.disk().write(file, out -> out.write(graph));
            return file;
        } catch (TimeoutException e) {
            throw new IOException("its commit graph took too long", e);
        }
    }

    /** A root may lie in a pack that arrived after the run began, so such packs are counted too. */
    private long countObjects() throws IOException {
        return PackSet.countObjects(exceptReusedBase(store.packs().all()));
    }

    private List<StoredPack> exceptReusedBase(List<StoredPack> packs) {
        return packs.stream()
                .filter(pack -> !reusedBase.equals(Optional.of(pack)))
                .toList();
    }
}
