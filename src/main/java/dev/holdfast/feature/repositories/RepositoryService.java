package dev.holdfast.feature.repositories;

import static dev.holdfast.platform.async.Unis.done;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.repair.ReplicationJob;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.eclipse.jgit.lib.Constants;

/** Changes to a repository's name, settings and existence. Each is one transaction under its row lock. */
@Singleton
class RepositoryService {
    private final Database database;
    private final Catalog catalog;
    private final TombstonesTable tombstones;
    private final JobQueue jobs;
    private final EventsTable events;
    private final Duration removeAfter;
    private final PinQueries pins;
    private final RefsTable refs;

    RepositoryService(
            Database database,
            Catalog catalog,
            TombstonesTable tombstones,
            JobQueue jobs,
            EventsTable events,
            Settings settings,
            PinQueries pins,
            RefsTable refs) {
        this.database = database;
        this.catalog = catalog;
        this.tombstones = tombstones;
        this.jobs = jobs;
        this.events = events;
        this.removeAfter = settings.upkeep().removeAfter();
        this.pins = pins;
        this.refs = refs;
    }

    /** Makes the change unless {@code precondition}, which sees the locked row, throws. */
    Uni<Repository> update(RepositoryId id, RepositoryChange change, Consumer<Repository> precondition) {
        return locked(
                id,
                precondition,
                (transaction, before) -> catalog.update(transaction, id, change.applyTo(before), change.modeFor(before))
                        .call(after -> after.defaultBranch().equals(before.defaultBranch())
                                ? done()
                                : requireDefaultBranch(transaction, after))
                        .call(after -> after.name().equals(before.name())
                                ? done()
                                : announceRename(transaction, before, after))
                        .call(after -> after.replicationFactor() == before.replicationFactor()
                                ? done()
                                : jobs.enqueue(transaction, ReplicationJob.assignmentJob(id), Duration.ZERO))
                        .call(after -> after.keepAroundMode() == before.keepAroundMode()
                                ? done()
                                : jobs.wake(transaction, Set.of(Cause.PAUSED), id, null)));
    }

    /**
     * A repository with no branches may name any. Writes take the row lock too, and none deletes the default branch, so the
     * branch cannot go after it is seen here.
     */
    private Uni<Void> requireDefaultBranch(Sql transaction, Repository repository) {
        String name = Constants.R_HEADS + repository.defaultBranch();
        return firstRef(transaction, repository, name)
                .chain(first -> first.equals(Optional.of(name))
                        ? done()
                        : firstRef(transaction, repository, Constants.R_HEADS)
                                .chain(other -> other.isEmpty()
                                        ? done()
                                        : noSuchBranch(name, other.get()).uni()));
    }

    private Uni<Optional<String>> firstRef(Sql transaction, Repository repository, String prefix) {
        return refs.list(transaction, repository.id(), prefix, "", 1)
                .map(found -> found.stream().map(ref -> ref.name().value()).findFirst());
    }

    private static Problem noSuchBranch(String name, String other) {
        return ErrorCode.INVALID_STATE
                .because(
                        name + " does not exist, so clones would check out nothing. Push that branch first, or name one"
                                + " that exists, such as " + other + ".")
                .with("field", "default_branch");
    }

    /** Its files stay for a while, under tombstones. */
    Uni<Void> delete(RepositoryId id, Consumer<Repository> precondition) {
        return locked(
                id,
                precondition,
                (transaction, repository) -> catalog.placement(transaction, id)
                        // Replicas are locked before jobs here, as they are wherever damage is reported.
                        .call(() -> catalog.delete(transaction, id))
                        .call(() -> jobs.abandon(transaction, id, TombstonesTable.REMOVAL))
                        .call(placement -> leaveTombstones(transaction, placement))
                        .chain(() -> events.record(
                                transaction,
                                EventType.REPOSITORY_DELETED,
                                id,
                                repository.name().toJson())));
    }

    /** The row is gone by now, so every pin that names this repository as its fork is seen, and no more can be stored. */
    private Uni<Void> leaveTombstones(Sql transaction, Placement deleted) {
        return pins.copyingFrom(transaction, deleted.id())
                .chain(waiting -> Loops.each(
                        deleted.replicas(),
                        replica -> waiting.isEmpty() || !replica.seeded()
                                ? tombstones.leave(transaction, deleted.target(), replica.node(), removeAfter)
                                : tombstones.leaveAwaited(transaction, deleted.target(), replica.node(), removeAfter)));
    }

    /** For a call that found the repository by name, which another call may have changed since. */
    static Consumer<Repository> stillCalled(RepositoryName name) {
        return repository -> {
            if (!repository.name().equals(name)) {
                throw name.notFound();
            }
        };
    }

    private <T> Uni<T> locked(
            RepositoryId id, Consumer<Repository> precondition, BiFunction<Sql, Repository, Uni<T>> work) {
        return database.transaction(transaction -> catalog.lock(transaction, id)
                .map(Catalog.Moded::repository)
                .invoke(precondition)
                .chain(repository -> work.apply(transaction, repository)));
    }

    private Uni<Void> announceRename(Sql transaction, Repository before, Repository after) {
        return events.record(
                transaction,
                EventType.REPOSITORY_RENAMED,
                after.id(),
                after.name().toJson().put("from", before.name().relativePath()));
    }
}
