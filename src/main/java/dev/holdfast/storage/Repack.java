package dev.holdfast.storage;

import static java.util.Objects.requireNonNull;

import dev.holdfast.problem.Cause;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.file.FileRepository;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.storage.pack.PackConfig;

/**
 * Rewrites a replica's packs beside live reads and writes. JGit's own collector is not safe there: it goes by file age,
 * and shares no lock with writers.
 *
 * <ol>
 *   <li>Note the packs that there are. From here on, packs that arrive record what they depend on.
 *   <li>Bring all that is retained into packs of its own: see {@link Live}.
 *   <li>Write the unreachable objects that are still in their grace period, and all that they need, into another.
 *   <li>Wait for the clones that began before, which may be copying an old pack.
 *   <li>Under the replica's lock: write what the retained set or a late pack has come to need into a third pack, so that
 *       no reader misses it. Then move the old packs aside, raise the fence, and do that once more from aside.
 *   <li>Discard what is aside.
 * </ol>
 *
 * A pin stored before the last reading is seen by it; one stored after finds the commit already gone. A write that was
 * prepared before the lock either committed before the fence, and is seen, or fails at it. A crash before the last step
 * loses nothing, since opening the replica puts back what is aside.
 */
public final class Repack {
    private static final Duration WAIT_FOR_READERS = Duration.ofMinutes(10);

    private final LocalReplica replica;
    private final ObjectStore store;
    private final List<ObjectId> lateLinks;
    private final List<Path> old;
    private final long generation;

    /** What a run leaves: how many objects it pruned, and how many wait for their grace period to end. */
    public record Outcome(long pruned, long unreachable) {}

    private Repack(LocalReplica replica) throws IOException {
        this.replica = replica;
        this.store = replica.objects();
        this.old = store.wholePacks();
        this.generation = replica.stamp().version().generation();
        this.lateLinks = store.beginRepack();
    }

    public static Outcome prune(LocalReplica replica, Retention.Source source) throws IOException {
        LooseObjects.pack(replica);
        Repack repack = replica.lock().hold(() -> new Repack(replica));
        try {
            replica.refs().compact();
            return repack.prune(source);
        } catch (MissingObjectException e) {
            throw repack.confirmed(e);
        } finally {
            repack.store.endRepack();
        }
    }

    /** Rolls small packs into one. Every object stays, so nothing need be asked of PostgreSQL. */
    public static void merge(LocalReplica replica) throws IOException {
        Repack repack = replica.lock().hold(() -> new Repack(replica));
        try (ObjectReader reader = repack.store.reader()) {
            List<Path> small = PackCensus.of(replica).toMerge();
            store(repack.store, reader, typed(reader, PackFiles.contents(small, id -> false)));
            repack.retire(small, () -> {}, aside -> {});
        } catch (MissingObjectException e) {
            throw repack.confirmed(e);
        } finally {
            repack.store.endRepack();
        }
    }

    private Outcome prune(Retention.Source source) throws IOException {
        // PostgreSQL's refs, not the disk's: a replica that has silently lost some must not lose their commits too.
        Set<ObjectId> committed = new HashSet<>();
        source.forEachRefTarget(sha -> committed.add(sha.objectId()));
        Retention retention = source.read(generation);
        ObjectDirectory database = store.database();
        Set<ObjectId> unlisted = new HashSet<>(committed);
        retention.retained().forEach(sha -> unlisted.add(sha.objectId()));
        unlisted.removeIf(database::has);
        committed.removeAll(unlisted);
        Live stored = storeLive(committed, retention);
        ObjectIdSet live = stored.objects();
        List<Path> going =
                old.stream().filter(pack -> !stored.staying().contains(pack)).toList();
        Set<ObjectId> unreachable = PackFiles.contents(going, live);
        if (unlisted.stream().anyMatch(unreachable::contains)) {
            throw new Damage(ReplicaState.CORRUPT, store.id(), "a pack that holds retained objects cannot be read");
        }
        Links waiting = storeWaiting(unreachable, live, retention);
        Links rescued = new Links();
        ObjectIdSet kept = id -> live.contains(id) || waiting.contains(id) || rescued.contains(id);
        Predicate<ObjectId> doomed = id -> unreachable.contains(id) && !kept.contains(id);
        retire(going, () -> rescue(database, needed(source.readNews(generation), doomed), kept, rescued), aside -> {
            source.fence();
            rescueFrom(aside, needed(source.readNews(generation), doomed), kept, rescued);
        });
        return new Outcome(
                unreachable.stream().filter(doomed).count(),
                unreachable.stream().filter(waiting::contains).count());
    }

    /** JGit calls an object missing whatever kept it from loading. With a sound copy here, that must not pass for damage. */
    private MissingObjectException confirmed(MissingObjectException missing) throws IOException {
        ObjectId id = missing.getObjectId();
        for (Path pack : store.packs().all()) {
            if (PackFiles.index(pack).hasObject(id) && PackCopy.allIntact(pack)) {
                throw Cause.UNAVAILABLE.because("Housekeeping of repository " + store.id() + " could not load "
                        + id.name() + ", whose pack is sound. The node may lack memory or open files.");
            }
        }
        return missing;
    }

    private Live storeLive(Set<ObjectId> committed, Retention retention) throws IOException {
        Set<ObjectId> branches = new LinkedHashSet<>();
        replica.refs().headTip().ifPresent(branches::add);
        Set<ObjectId> roots = store.present(retention.retained());
        roots.addAll(store.present(replica.holds().tips()));
        replica.refs()
                .visible()
                .values()
                .forEach(
                        ref -> (ref.getName().startsWith(Constants.R_HEADS) ? branches : roots).add(ref.getObjectId()));
        roots.addAll(committed);
        roots.removeAll(branches);
        return Live.store(replica, old, List.copyOf(branches), roots);
    }

    private Links storeWaiting(Set<ObjectId> unreachable, ObjectIdSet live, Retention retention) throws IOException {
        try (ObjectReader reader = store.reader()) {
            Links expired = Links.closure(reader, store.present(retention.expired()), live);
            Map<ObjectId, Instant> before = FirstSeen.read(replica.directory());
            Map<ObjectId, Instant> firstSeen = new HashMap<>();
            unreachable.forEach(id -> firstSeen.put(id, before.getOrDefault(id, retention.now())));
            List<ObjectId> young = unreachable.stream()
                    .filter(id -> !expired.contains(id)
                            && requireNonNull(firstSeen.get(id)).isAfter(retention.cutoff()))
                    .toList();
            Links waiting = Links.closure(reader, young, live);
            store(store, reader, waiting, true);
            firstSeen.keySet().removeIf(id -> !waiting.contains(id));
            FirstSeen.write(replica.directory(), firstSeen);
            return waiting;
        }
    }

    private List<ObjectId> needed(List<Sha> news, Predicate<ObjectId> doomed) {
        Stream<ObjectId> roots =
                Stream.concat(news.stream(), replica.holds().tips().stream()).map(Sha::objectId);
        return Stream.concat(roots, lateLinks.stream()).filter(doomed).toList();
    }

    /** The old packs were closed among themselves, and one that stays is kept whole. So what is aside can be walked alone. */
    private void rescueFrom(Path aside, List<ObjectId> needed, ObjectIdSet kept, Links rescued) throws IOException {
        FileRepository git = replica.git();
        try (ObjectDirectory doomed = new ObjectDirectory(git.getConfig(), aside.toFile(), null, git.getFS(), null)) {
            rescue(doomed, needed, kept, rescued);
        }
    }

    private void rescue(ObjectDirectory from, List<ObjectId> needed, ObjectIdSet kept, Links rescued)
            throws IOException {
        try (ObjectReader reader = from.newReader()) {
            Links objects = Links.closure(reader, needed, kept);
            store(store, reader, objects);
            for (Links.Link object : objects) {
                rescued.add(object, object.type());
            }
        }
    }

    private interface LastCheck {
        void run(Path aside) throws IOException;
    }

    private void retire(List<Path> packs, ReplicaLock.Step beforeMoving, LastCheck lastCheck) throws IOException {
        store.awaitCurrentReaders(WAIT_FOR_READERS);
        try (Scratch work = store.packs().scratch()) {
            replica.lock().runPatiently(() -> {
                store.requireOpen();
                beforeMoving.run();
                store.removing(() -> discard(packs, lastCheck, work));
            });
        }
    }

    private void discard(List<Path> packs, LastCheck lastCheck, Scratch work) throws IOException {
        try {
            Path aside = store.packs().moveAside(packs);
            store.database().close();
            lastCheck.run(aside);
            store.packs().discardAside(work);
        } finally {
            store.packs().putBack();
            store.database().close();
        }
    }

    /** Installs a pack of exactly these objects, unless there are none. */
    static void store(ObjectStore store, ObjectReader reader, Links objects) throws IOException {
        store(store, reader, objects, false);
    }

    private static void store(ObjectStore store, ObjectReader reader, Links objects, boolean settled)
            throws IOException {
        if (objects.isEmpty()) {
            return;
        }
        PackConfig config = JGitSetup.packing();
        try (Scratch work = store.packs().scratch();
                RevWalk walk = new RevWalk(reader);
                PackWriter writer = PackingReader.writer(config, reader)) {
            for (Links.Link object : objects) {
                writer.addObject(walk.lookupAny(object, object.type()));
            }
            Path pack = PackFiles.write(writer, work);
            if (settled) {
                Files.createFile(PackFiles.part(pack, PackFiles.KEEP));
            }
            store.install(pack, List.of());
        }
    }

    static Links typed(ObjectReader reader, Set<ObjectId> ids) throws IOException {
        Links objects = new Links();
        for (ObjectId id : ids) {
            objects.add(id, reader.open(id).getType());
        }
        return objects;
    }
}
