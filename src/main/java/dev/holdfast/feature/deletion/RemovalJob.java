package dev.holdfast.feature.deletion;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.create.Reservations;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.catalog.TombstonesTable.Tombstone;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.write.prepare.DeletedForks;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * The job by which a node removes a directory that has a tombstone.
 *
 * <ol>
 *   <li>A deleted fork's directory hands over the commits that pins wait for.
 *   <li>The job waits until the tombstone is due. From then on the delete cannot be undone. A copy that was given up before the
 *       delete waits until the delete is final, because it may be the last good one and no other can be verified meanwhile.
 *   <li>The job removes the {@linkplain ObsoleteCopy copy that was given up} or, for a purge, {@linkplain PurgedCopies every copy}.
 *   <li>The tombstone is deleted. If the disk still has something of the repository, that is recorded on the repository.
 * </ol>
 */
@Singleton
class RemovalJob implements JobHandler {
    private static final Duration WAIT_FOR_TRANSFERS = Duration.ofSeconds(1);

    private final Database database;
    private final TombstonesTable tombstones;
    private final DeletedRepositoriesTable deleted;
    private final ObsoleteCopy obsoleteCopy;
    private final PurgedCopies purgedCopies;
    private final DirectoryRemover remover;
    private final Reservations reservations;
    private final DeletedForks forks;
    private final JobQueue jobs;
    private final ClusterStorage storages;
    private final String self;

    RemovalJob(
            Database database,
            TombstonesTable tombstones,
            DeletedRepositoriesTable deleted,
            ObsoleteCopy obsoleteCopy,
            PurgedCopies purgedCopies,
            DirectoryRemover remover,
            Reservations reservations,
            DeletedForks forks,
            JobQueue jobs,
            ClusterStorage storages,
            Membership membership) {
        this.database = database;
        this.tombstones = tombstones;
        this.deleted = deleted;
        this.obsoleteCopy = obsoleteCopy;
        this.purgedCopies = purgedCopies;
        this.remover = remover;
        this.reservations = reservations;
        this.forks = forks;
        this.jobs = jobs;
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
        return tombstoneOf(job.repositoryId())
                .chain(found -> whenPresent(found, tombstone -> storages.onOwnDisk(() -> work(tombstone))));
    }

    /** Both statements see the same time. So if the tombstone is found due, no undelete can take it back any more. */
    private Uni<Optional<Tombstone>> tombstoneOf(RepositoryId id) {
        return database.transaction(transaction -> deleted.makeIrrevocableIfDue(transaction, id, self)
                .chain(() -> tombstones.find(transaction, id, self)));
    }

    private Uni<Void> work(Tombstone tombstone) {
        return forks.handOver(tombstone)
                .chain(() -> deleted.undoableFor(database, tombstone.id()))
                .map(undoable -> Collections.max(List.of(undoable, tombstone.left())))
                .chain(wait -> wait.isZero() ? remove(tombstone) : runAgain(tombstone, wait));
    }

    private Uni<Void> remove(Tombstone tombstone) {
        if (reservations.isBeingFilled(tombstone.id())) {
            return runAgain(tombstone, WAIT_FOR_TRANSFERS);
        }
        Uni<Boolean> removal = tombstone.purge() ? purgedCopies.remove(tombstone) : obsoleteCopy.remove(tombstone);
        return removal.chain(finished -> finished ? settle(tombstone) : runAgain(tombstone, WAIT_FOR_TRANSFERS));
    }

    private Uni<Void> settle(Tombstone tombstone) {
        return remover.removeEmptyParents(tombstone.replicaPath())
                .chain(() -> tombstone.purge() ? just(false) : purgedCopies.anyLeft(tombstone))
                .chain(anyLeft -> database.transaction(transaction ->
                        anyLeft ? settleWithLeftovers(transaction, tombstone) : settleClean(transaction, tombstone)));
    }

    private Uni<Void> settleClean(Sql transaction, Tombstone tombstone) {
        JobKey purge = PurgeJob.job(tombstone.id());
        return tombstones
                .settle(transaction, tombstone)
                .chain(() -> when(tombstone.purge(), () -> jobs.enqueue(transaction, purge, Duration.ZERO)));
    }

    /** An import or a restore that failed has no row to record them on. */
    private Uni<Void> settleWithLeftovers(Sql transaction, Tombstone tombstone) {
        return deleted.lockEvenIfDeleted(transaction, tombstone.id())
                .chain(locked -> tombstones
                        .settle(transaction, tombstone)
                        .chain(settled -> when(settled, () -> deleted.setLeftovers(transaction, locked, true))))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithUni(() -> settleClean(transaction, tombstone));
    }

    private Uni<Void> runAgain(Tombstone tombstone, Duration delay) {
        return jobs.ensureQueued(database, new JobKey(kind(), tombstone.id(), self), delay);
    }
}
