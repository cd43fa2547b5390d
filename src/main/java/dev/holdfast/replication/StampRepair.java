package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.TombstonesTable.Tombstone;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jboss.logging.Logger;

/**
 * Gives a directory a new stamp, when its own is damaged, gone or another repository's. The stamp is what proves whose the
 * directory is, so its other files must prove that instead. If they do not, it is left as it is.
 */
@Singleton
public class StampRepair {
    private static final Logger LOG = Logger.getLogger(StampRepair.class);

    private final RefComparison comparison;
    private final ReplicaCache replicas;
    private final DiskWorkers workers;
    private final Disk disk;

    StampRepair(RefComparison comparison, ReplicaCache replicas, DiskWorkers workers, Disk disk) {
        this.comparison = comparison;
        this.replicas = replicas;
        this.workers = workers;
        this.disk = disk;
    }

    /**
     * For this node's replica. Its refs must be PostgreSQL's, but for the last write, which a crash may have kept from them. That
     * also shows that it is not ahead of the database. Tells whether it now has a stamp of this repository.
     */
    public Uni<Boolean> attempt(ReplicaTarget target, Replica own) {
        // Where this node never put a copy, the directory is somebody else's.
        return workers.call(() -> own.seeded() && mayBeOurs(target))
                .chain(candidate ->
                        candidate ? refsAreOurs(target) : just(false))
                .call(ours -> ours
                        ? workers.call(() -> stamp(target))
                        : done());
    }

    /**
     * For a deleted fork's directory, so that pins can copy from it. PostgreSQL no longer has its refs, so its list of packs must be the
     * proof. Nothing shows how far it had come, so it gets a version that was never issued, and is not removed.
     */
    public Uni<Void> attempt(Tombstone tombstone) {
        ReplicaTarget target = tombstone.source().at(tombstone.version().next());
        return workers.call(() ->
                        !isStamped(target) && PackList.belongsTo(directory(target), target.origin()) && stamp(target))
                .replaceWithVoid();
    }

    /**
     * Whether the directory is a copy that this node once had of the repository, and gave up. Without its stamp, nothing proved it
     * obsolete then, so it was not removed.
     */
    Uni<Boolean> isFormerCopy(ReplicaTarget target, Replica own) {
        return workers.call(
                () -> !own.seeded() && !isStamped(target) && PackList.belongsTo(directory(target), target.origin()));
    }

    /** Another repository's intact stamp is believed, unless the list of packs contradicts it. */
    private boolean mayBeOurs(ReplicaTarget target) throws IOException {
        Path directory = directory(target);
        return Stamp.read(directory).isPresent()
                ? PackList.belongsTo(directory, target.origin())
                : Files.isDirectory(directory.resolve("objects/pack"));
    }

    /** A directory with no refs agrees with any repository whose last write made its first, so that does not count. */
    private Uni<Boolean> refsAreOurs(ReplicaTarget target) {
        AtomicBoolean anyFound = new AtomicBoolean();
        AtomicBoolean anyWanted = new AtomicBoolean();
        return comparison
                .agrees(
                        target.id(),
                        target.version().generation() - 1,
                        slice -> workers.call(() -> RefComparison.read(directory(target), slice))
                                .invoke(found -> {
                                    anyFound.compareAndSet(false, !found.isEmpty());
                                    anyWanted.compareAndSet(
                                            false, !slice.wanted().isEmpty());
                                }))
                .map(agrees -> agrees && (anyFound.get() || !anyWanted.get()));
    }

    /** The new stamp has the refs compared with PostgreSQL's before they are served. */
    private boolean stamp(ReplicaTarget target) {
        return replicas.whileClosed(target.id(), target.replicaPath(), () -> {
            if (!isStamped(target)) {
                new Stamp(target.id(), target.origin(), target.version(), Stamp.Refs.UNCHECKED, 0, false)
                        .write(directory(target));
                LOG.warnf("The %s file of repository %s was damaged, and is written anew", Stamp.FILE, target.id());
            }
            return true;
        });
    }

    private boolean isStamped(ReplicaTarget target) throws IOException {
        return Stamp.read(directory(target))
                .filter(stamp -> stamp.belongsTo(target.id(), target.origin()))
                .isPresent();
    }

    private Path directory(ReplicaTarget target) {
        return disk.directory(target.replicaPath());
    }
}
