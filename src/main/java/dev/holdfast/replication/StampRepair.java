package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.model.RefName;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.TombstonesTable.Tombstone;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jboss.logging.Logger;

/**
 * Writes a new stamp for a directory whose stamp is damaged, missing or another repository's. Normally the stamp proves which repository a
 * directory belongs to. Here the other files must prove that, and if they do not, the directory is left as it is.
 */
@Singleton
public class StampRepair {
    private static final Logger LOG = Logger.getLogger(StampRepair.class);

    private final Database database;
    private final DeletedRepositoriesTable deleted;
    private final RefComparison comparison;
    private final ReplicaCache replicas;
    private final DiskWorkers workers;
    private final Disk disk;

    StampRepair(
            Database database,
            DeletedRepositoriesTable deleted,
            RefComparison comparison,
            ReplicaCache replicas,
            DiskWorkers workers,
            Disk disk) {
        this.database = database;
        this.deleted = deleted;
        this.comparison = comparison;
        this.replicas = replicas;
        this.workers = workers;
        this.disk = disk;
    }

    /**
     * Tries to stamp this node's replica, and tells whether it now has a valid stamp. Its refs must equal PostgreSQL's, except for the last
     * write, which a crash may have interrupted. Equal refs also show that the replica is not ahead.
     */
    public Uni<Boolean> attempt(ReplicaTarget target, Replica own) {
        // If this node never made a copy here, the directory is somebody else's.
        return workers.call(() -> own.seeded() && mayBeOurs(target))
                .chain(candidate -> candidate ? refsAreOurs(target) : just(false))
                .call(ours -> when(ours, () -> workers.call(() -> stamp(target))));
    }

    /** Tries to stamp a deleted fork's directory, so that pins can copy from it. Until the delete is final, it counts as a replica. */
    public Uni<Void> attempt(Tombstone tombstone) {
        return workers.call(() -> isStamped(tombstone.source()))
                .chain(stamped -> when(
                        !stamped,
                        () -> database.transaction(
                                        transaction -> deleted.placementUnlessFinal(transaction, tombstone.id()))
                                .chain(fork -> fork.isPresent()
                                        ? attemptAsReplica(fork.get(), tombstone.node())
                                        : attemptByPacks(tombstone))));
    }

    /** The log of a deleted repository cannot be read, so its refs must equal PostgreSQL's without exception. */
    private Uni<Void> attemptAsReplica(Placement fork, String node) {
        return whenPresent(fork.on(node), own -> attempt(fork.target(), own))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithNull();
    }

    /** The list of packs does not show which writes the directory holds. So it gets a version that was never issued, and is not removed. */
    private Uni<Void> attemptByPacks(Tombstone tombstone) {
        ReplicaTarget target = tombstone.source().at(tombstone.version().next());
        return workers.call(() -> PackList.belongsTo(directory(target), target.origin()) && stamp(target))
                .replaceWithVoid();
    }

    /**
     * Whether the directory is a copy of the repository that this node once had and gave up. Such a copy stays on disk if its stamp was
     * missing at the time, because nothing then proved it obsolete.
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

    /** A directory without refs proves nothing: it would agree with any repository whose first refs were made by the last write. */
    private Uni<Boolean> refsAreOurs(ReplicaTarget target) {
        AtomicBoolean anyFound = new AtomicBoolean();
        AtomicBoolean anyWanted = new AtomicBoolean();
        Function<RefSlices.Slice, Uni<Map<RefName, Sha>>> reader =
                slice -> workers.call(() -> RefComparison.read(directory(target), slice))
                        .invoke(found -> {
                            anyFound.compareAndSet(false, !found.isEmpty());
                            anyWanted.compareAndSet(false, !slice.wanted().isEmpty());
                        });
        return comparison
                .agrees(target.id(), target.version().generation() - 1, reader)
                .map(agrees -> agrees && (anyFound.get() || !anyWanted.get()));
    }

    /** The new stamp marks the refs as unchecked, so they are compared with PostgreSQL's before they are served. */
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
