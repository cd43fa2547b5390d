package dev.holdfast.feature.deletion;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import dev.holdfast.store.catalog.DeletedRepositoriesTable.Locked;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobBoard;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.jobs.JobRunner;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.function.Consumer;

/** Begins a purge. One transaction deletes the repository if need be, rules out an undelete, and queues the removal from every disk. */
@Singleton
class RepositoryPurger {
    private final Database database;
    private final DeletedRepositoriesTable deleted;
    private final RepositoryDeleter deleter;
    private final TombstonesTable tombstones;
    private final JobQueue jobs;
    private final JobBoard board;
    private final JobRunner runner;
    private final MixedVersions mixedVersions;

    RepositoryPurger(
            Database database,
            DeletedRepositoriesTable deleted,
            RepositoryDeleter deleter,
            TombstonesTable tombstones,
            JobQueue jobs,
            JobBoard board,
            JobRunner runner,
            MixedVersions mixedVersions) {
        this.database = database;
        this.deleted = deleted;
        this.deleter = deleter;
        this.tombstones = tombstones;
        this.jobs = jobs;
        this.board = board;
        this.runner = runner;
        this.mixedVersions = mixedVersions;
    }

    /** Gives the {@link PurgeJob}. If nothing is left of the repository, that is the job of an earlier purge. */
    Uni<Job> purge(RepositoryId id, String actor, Consumer<Repository> precondition) {
        return mixedVersions
                .requireNone(FeatureLevel.LIFECYCLE, "a purge")
                .chain(() -> database.transaction(transaction -> deleted.lockEvenIfDeleted(transaction, id)
                        .invoke(locked -> precondition.accept(locked.repository()))
                        .chain(locked -> purgeLocked(transaction, locked, actor))))
                .invoke(runner::poll)
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithUni(notFound -> earlierPurge(id, Problem.of(notFound)));
    }

    private Uni<Job> purgeLocked(Sql transaction, Locked locked, String actor) {
        Repository repository = locked.repository();
        return when(!locked.deleted(), () -> deleter.deleteLocked(transaction, repository, actor))
                .chain(() -> deleted.makeIrrevocable(transaction, repository.id()))
                .chain(() -> deleted.setLeftovers(transaction, new Locked(repository, true), false))
                .chain(() -> tombstones.addForPurge(transaction, repository))
                .chain(() -> jobs.enqueue(transaction, PurgeJob.job(repository.id()), PurgeJob.LOOK_AGAIN_AFTER));
    }

    private Uni<Job> earlierPurge(RepositoryId id, Problem otherwise) {
        return board.list(Caller.ADMIN, new JobBoard.Filter(null, PurgeJob.KIND, null, id), 0, 1)
                .map(found -> found.stream().findFirst().orElseThrow(() -> otherwise));
    }
}
