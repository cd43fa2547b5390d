package dev.holdfast.disk.repack;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.fork.OutlineRecorder;
import dev.holdfast.disk.graph.GraphWriter;
import dev.holdfast.disk.pack.NewPack;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.disk.replica.BasePack;
import dev.holdfast.disk.replica.CommitGraphFile;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.disk.replica.Retention;
import dev.holdfast.disk.share.CandidateSearch;
import dev.holdfast.disk.share.Relatives;
import dev.holdfast.disk.share.ReusedPack;
import dev.holdfast.platform.errors.Cause;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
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
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * The part of a {@link Repack} that only adds packs. A failure before the last step leaves nothing behind.
 *
 * <ol>
 *   <li>Write the default branch's history into a base pack, unless a base can be {@linkplain BaseChoice reused} or JGit cannot parse that
 *       history.
 *   <li>Choose the {@link SharedPacks}, and write what else the replica has in common with its relatives into a pack.
 *   <li>Write all other retained objects into a <i>rest</i> pack, and unreachable objects in their grace period into a <i>waiting</i> pack.
 *   <li>{@linkplain PackProof Prove} that those packs hold the whole history of all these objects.
 *   <li>Install the new packs, and the links to relatives' packs.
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
    private final CandidateSearch candidates;

    /** The old packs, less those that the run has decided to keep. */
    private final List<StoredPack> replaced;

    private final List<StoredPack> kept = new ArrayList<>();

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

    private record NewPacks(Optional<Path> base, List<Path> others, SharedPacks shared) {}

    /** A base to reuse, or the tip of one to write. Both may be empty while the default branch does not exist. */
    private record BasePlan(Optional<BaseChoice.Reuse> reuse, Optional<ObjectId> newTip) {
        Optional<ReusedPack> reused() {
            return reuse.map(BaseChoice.Reuse::base);
        }
    }

    PackRewrite(OpenReplica replica, List<StoredPack> old, RetainedRoots roots, Relatives relatives)
            throws IOException {
        this.replica = replica;
        this.store = replica.objects();
        this.resources = store.resources();
        this.roots = roots;
        this.candidates = new CandidateSearch(store, old, relatives);
        this.replaced = new ArrayList<>(old);
    }

    Result run() throws IOException {
        try (ScratchDirectory links = store.packs().files().scratch()) {
            BasePlan plan = planBase(links);
            plan.reused().ifPresent(this::keepIfOwn);
            rewrite(plan, links);
        }
        UnreachableSince.write(replica, waiting, resources.disk());
        return new Result(replaced, unneeded, waiting.size());
    }

    /** Comparing with shared packs may walk all that lies outside the base, so it needs memory. */
    private BasePlan planBase(ScratchDirectory links) throws IOException {
        BaseChoice choice = new BaseChoice(store, candidates, roots, links);
        long walked = candidates.offersSharing()
                ? PackSet.countObjects(allExcept(store.packs().base().stream().toList()))
                : 0;
        try (Closeable memory = resources.reserveMemory(store.id(), walked)) {
            Optional<BaseChoice.Reuse> reuse = choice.reuse();
            return new BasePlan(reuse, reuse.isPresent() ? Optional.empty() : choice.newTip());
        }
    }

    private void rewrite(BasePlan plan, ScratchDirectory links) throws IOException {
        try (Closeable reservation = resources.reserveForRepack(store.id(), countObjects());
                ScratchDirectory work = store.packs().files().scratch();
                ObjectReader reader = store.unmeteredReader()) {
            // Building the commit graph takes as long as all the other steps, and depends on none of them.
            Optional<Future<byte[]>> graph =
                    plan.newTip().map(tip -> resources.inBackground(() -> buildGraph(reader, tip)));
            try {
                NewPacks written = write(plan, reader, work, links);
                List<ObjectId> staying = Stream.concat(roots.all().stream(), waiting.keySet().stream())
                        .toList();
                OutlineRecorder outlines = new PackProof(store, plan.reused(), written.shared())
                        .requireWholeHistory(staying, written.base(), written.others(), work);
                outlines.save(replica.directory());
                if (written.base().isPresent()) {
                    store.changes().installBase(written.base().get(), saveGraph(graph.orElseThrow(), work));
                } else if (plan.reused().orElse(null) instanceof ReusedPack.Linked base) {
                    store.changes()
                            .installBase(base.files().pack(), base.files().graph());
                }
                installOthers(written);
                if (written.base().isEmpty() && plan.reused().isEmpty()) {
                    Files.deleteIfExists(store.history().graphPath());
                }
            } finally {
                graph.ifPresent(building -> building.cancel(true));
            }
        }
    }

    private NewPacks write(BasePlan plan, ObjectReader reader, ScratchDirectory work, ScratchDirectory links)
            throws IOException {
        try (NewPack base =
                NewPack.reaching(PackKind.BASE, reader, plan.newTip().stream().toList(), id -> false)) {
            ObjectIdSet inBase = plan.reused().isPresent() ? plan.reused().get().index() : base;
            SharedPacks shared = plan.reuse().isPresent()
                    ? plan.reuse().get().shared()
                    : SharedPacks.choose(store, candidates.others(), roots.all(), inBase, links);
            shared.packs().forEach(this::keepIfOwn);
            try (NewPack common = NewPack.of(PackKind.REST, reader, shared.common());
                    NewPack rest = NewPack.reaching(PackKind.REST, reader, roots.all(), inBase, anyOf(shared, common));
                    NewPack grace = NewPack.of(
                            PackKind.WAITING, reader, chooseWaiting(reader, anyOf(inBase, shared, common, rest)))) {
                forEach(kept, pack -> PackProof.requireIntact(pack, replaced));
                requireRoom(anyOf(base, common, rest, grace));
                Optional<Path> newBase = base.write(work, resources.disk());
                List<Path> others = new ArrayList<>();
                for (NewPack pack : List.of(common, rest, grace)) {
                    pack.write(work, resources.disk()).ifPresent(others::add);
                }
                return new NewPacks(newBase, others, shared);
            }
        }
    }

    private void keepIfOwn(ReusedPack reused) {
        if (reused instanceof ReusedPack.Kept own) {
            kept.add(own.pack());
            replaced.remove(own.pack());
        }
    }

    /** The store has all their objects already, so it stays closed in whatever order they are installed. */
    private void installOthers(NewPacks written) throws IOException {
        for (ReusedPack pack : written.shared().packs()) {
            if (pack instanceof ReusedPack.Linked linked) {
                store.changes().install(linked.files().pack(), List.of());
            }
        }
        forEach(written.others(), pack -> store.changes().install(pack, List.of()));
    }

    /** Chooses the unreachable objects that are still in their grace period, with their history. The others become {@code unneeded}. */
    private TypedObjectSet chooseWaiting(ObjectReader reader, ObjectIdSet live) throws IOException {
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

    private void requireRoom(ObjectIdSet written) throws IOException {
        List<StoredPack> sources = allExcept(kept);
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
        return PackSet.countObjects(allExcept(kept));
    }

    private List<StoredPack> allExcept(List<StoredPack> packs) {
        return store.packs().all().stream()
                .filter(pack -> !packs.contains(pack))
                .toList();
    }

    private static ObjectIdSet anyOf(ObjectIdSet... sets) {
        return id -> Arrays.stream(sets).anyMatch(set -> set.contains(id));
    }
}
