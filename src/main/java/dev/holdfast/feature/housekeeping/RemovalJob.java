package dev.holdfast.feature.housekeeping;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.catalog.TombstonesTable.Tombstone;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.refs.GenerationsTable;
import dev.holdfast.store.refs.GenerationsTable.VersionStatus;
import dev.holdfast.write.prepare.DeletedForks;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jboss.logging.Logger;

/**
 * The job by which a node removes a directory that has a tombstone.
 *
 * <ol>
 *   <li>A deleted fork's directory hands over the commits that pins wait for.
 *   <li>The job waits until the tombstone is due.
 *   <li>The directory's stamp must show that this is the copy which was given up, at a version that the database issued. Any other
 *       directory is left alone.
 *   <li>If the repository still exists, {@linkplain RemainingCopies another copy must pass verification}, and the directory's
 *       transfers must have ended.
 *   <li>The directory is removed, and then the tombstone.
 * </ol>
 */
@Singleton
class RemovalJob implements JobHandler {
    private static final Logger LOG = Logger.getLogger(RemovalJob.class);
    private static final Duration WAIT_FOR_TRANSFERS = Duration.ofSeconds(1);

    private final Database database;
    private final TombstonesTable tombstones;
    private final RemainingCopies remaining;
    private final GenerationsTable generations;
    private final DeletedForks forks;
    private final JobQueue jobs;
    private final ReplicaCache replicas;
    private final DiskWorkers workers;
    private final Disk disk;
    private final ClusterStorage storages;
    private final String self;

    RemovalJob(
            Database database,
            TombstonesTable tombstones,
            RemainingCopies remaining,
            GenerationsTable generations,
            DeletedForks forks,
            JobQueue jobs,
            ReplicaCache replicas,
            DiskWorkers workers,
            Disk disk,
            ClusterStorage storages,
            Membership membership) {
        this.database = database;
        this.tombstones = tombstones;
        this.remaining = remaining;
        this.generations = generations;
        this.forks = forks;
        this.jobs = jobs;
        this.replicas = replicas;
        this.workers = workers;
        this.disk = disk;
        this.storages = storages;
        this.self = membership.self();
    }

    @Override
    public String kind() {
        return TombstonesTable.REMOVAL;
    }

    @Override
    public int concurrency() {
        return 4;
    }

    @Override
    public Uni<Void> run(Job job) {
        return tombstones
                .find(database, job.repositoryId(), self)
                .chain(found -> whenPresent(found, tombstone -> storages.onOwnDisk(() -> settle(tombstone))));
    }

    private Uni<Void> settle(Tombstone tombstone) {
        boolean due = tombstone.left().compareTo(Duration.ZERO) <= 0;
        return forks.handOver(tombstone)
                .chain(() -> due ? removeIfObsolete(tombstone) : runAgain(tombstone, tombstone.left()));
    }

    private Uni<Void> removeIfObsolete(Tombstone tombstone) {
        return obsoleteStamp(tombstone)
                .chain(stamp -> stamp.isPresent() ? remove(tombstone, stamp.get()) : leaveInPlace(tombstone))
                .chain(settled -> settled
                        ? tombstones.confirm(database, tombstone.id(), self)
                        : runAgain(tombstone, WAIT_FOR_TRANSFERS));
    }

    private Uni<Void> runAgain(Tombstone tombstone, Duration delay) {
        return jobs.ensureQueued(database, new JobKey(kind(), tombstone.id(), self), delay);
    }

    /** The directory's stamp, or empty if the directory must stay. */
    private Uni<Optional<Stamp>> obsoleteStamp(Tombstone tombstone) {
        return workers.call(() -> provenStamp(tombstone))
                .chain(proven -> proven.isEmpty()
                        ? just(proven)
                        : generations
                                .statusOf(database, tombstone.id(), proven.get().version())
                                .map(standing -> proven.filter(stamp -> standing != VersionStatus.NEVER_ISSUED)));
    }

    /** Settles the tombstone without touching the directory. The directory may be a replica again, so it is not even closed. */
    private Uni<Boolean> leaveInPlace(Tombstone tombstone) {
        return workers.call(() -> {
            disk.requirePresent();
            String path = tombstone.replicaPath();
            if (Files.exists(disk.directory(path))) {
                LOG.warnf("%s is not what repository %s left behind, so it stays", path, tombstone.id());
            }
            return true;
        });
    }

    /** Tells whether the directory was removed, or has to be tried again. The transfers of a deleted repository are not waited for. */
    private Uni<Boolean> remove(Tombstone tombstone, Stamp obsolete) {
        return remaining
                .repository(tombstone)
                .call(repository ->
                        whenPresent(repository, placement -> remaining.requireOneVerified(placement, tombstone)))
                .chain(repository -> workers.transfer(() -> discard(tombstone, obsolete, repository.isPresent())));
    }

    private boolean discard(Tombstone tombstone, Stamp obsolete, boolean onlyIfUnused) {
        try (ScratchDirectory trash = disk.scratch()) {
            Callable<Boolean> move = () -> moveOut(tombstone, obsolete, trash);
            return onlyIfUnused
                    ? replicas.whileUnused(tombstone.id(), tombstone.replicaPath(), move)
                            .orElse(false)
                    : replicas.whileClosed(tombstone.id(), tombstone.replicaPath(), move);
        } catch (IOException e) {
            throw disk.explain(tombstone.id(), e);
        }
    }

    /**
     * Moves the directory away in one rename, so that a crash never leaves half a repository. Gives false, and moves nothing, if the
     * stamp has changed since it was found obsolete.
     */
    private boolean moveOut(Tombstone tombstone, Stamp obsolete, ScratchDirectory trash) throws IOException {
        boolean unchanged = provenStamp(tombstone)
                .filter(stamp -> stamp.version().equals(obsolete.version()))
                .isPresent();
        if (unchanged) {
            DurableFiles.move(
                    disk.directory(tombstone.replicaPath()), trash.directory().resolve("removed"));
        }
        return unchanged;
    }

    /** The directory's stamp, if the tombstone proves that this is the copy which was given up. Blocks. */
    private Optional<Stamp> provenStamp(Tombstone tombstone) throws IOException {
        return Stamp.read(disk.directory(tombstone.replicaPath()))
                .filter(stamp -> tombstone.proves(stamp.id(), stamp.origin(), stamp.version()));
    }
}
