package dev.holdfast.feature.housekeeping;

import static dev.holdfast.platform.async.Unis.done;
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
import dev.holdfast.store.refs.GenerationsTable.Standing;
import dev.holdfast.write.prepare.DeletedForks;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jboss.logging.Logger;

/**
 * The job by which a node removes a directory that a tombstone proves obsolete. One that it does not prove so, or that holds a
 * version which the database never issued, is left alone.
 *
 * <p>A deleted fork's directory first hands over what pins wait for. While the repository exists, the job waits for a
 * {@linkplain RemainingCopies verified copy}, and until the directory's transfers have ended.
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
        return forks.handOver(tombstone)
                .chain(() -> tombstone.left().compareTo(Duration.ZERO) > 0
                        ? runAgain(tombstone, tombstone.left())
                        : obsolete(tombstone)
                                .chain(stamp -> stamp.isPresent() ? remove(tombstone, stamp.get()) : leave(tombstone))
                                .chain(settled -> settled
                                        ? tombstones.confirm(database, tombstone.id(), self)
                                        : runAgain(tombstone, WAIT_FOR_TRANSFERS)));
    }

    private Uni<Void> runAgain(Tombstone tombstone, Duration delay) {
        return jobs.cover(database, new JobKey(kind(), tombstone.id(), self), delay);
    }

    /** The directory's stamp, if it may go. */
    private Uni<Optional<Stamp>> obsolete(Tombstone tombstone) {
        return workers.call(() -> Stamp.read(disk.directory(tombstone.replicaPath()))
                        .filter(stamp -> tombstone.proves(stamp.id(), stamp.origin(), stamp.version())))
                .chain(proven -> proven.isEmpty()
                        ? just(proven)
                        : generations
                                .standing(database, tombstone.id(), proven.get().version())
                                .map(standing -> proven.filter(stamp -> standing != Standing.NEVER_ISSUED)));
    }

    /** The directory may be a replica again, so it is not even closed. */
    private Uni<Boolean> leave(Tombstone tombstone) {
        return workers.call(() -> {
            disk.requirePresent();
            warnIfThere(tombstone);
            return true;
        });
    }

    /** False if the directory is still in use. The transfers of a deleted repository are not waited for. */
    private Uni<Boolean> remove(Tombstone tombstone, Stamp obsolete) {
        return remaining
                .repository(tombstone)
                .call(repository -> repository
                        .map(placement -> remaining.requireOneVerified(placement, tombstone))
                        .orElse(done()))
                .chain(repository -> workers.transfer(() -> discard(tombstone, obsolete, repository.isPresent())));
    }

    private boolean discard(Tombstone tombstone, Stamp obsolete, boolean onlyIfUnused) {
        try (ScratchDirectory bin = disk.scratch()) {
            Callable<Boolean> move = () -> moveOut(tombstone, obsolete, bin);
            return onlyIfUnused
                    ? replicas.whileUnused(tombstone.id(), tombstone.replicaPath(), move)
                            .orElse(false)
                    : replicas.whileClosed(tombstone.id(), tombstone.replicaPath(), move);
        } catch (IOException e) {
            throw disk.explain(tombstone.id(), e);
        }
    }

    /** One rename takes it out of its place, so a crash leaves no half of a repository. False if it has to be judged again. */
    private boolean moveOut(Tombstone tombstone, Stamp obsolete, ScratchDirectory bin) throws IOException {
        Path directory = disk.directory(tombstone.replicaPath());
        boolean unchanged = Stamp.read(directory)
                .filter(stamp -> tombstone.proves(stamp.id(), stamp.origin(), stamp.version())
                        && stamp.version().equals(obsolete.version()))
                .isPresent();
        if (unchanged) {
            DurableFiles.move(directory, bin.directory().resolve("removed"));
        }
        return unchanged;
    }

    private void warnIfThere(Tombstone tombstone) {
        if (Files.exists(disk.directory(tombstone.replicaPath()))) {
            LOG.warnf("%s is not what repository %s left behind, so it stays", tombstone.replicaPath(), tombstone.id());
        }
    }
}
