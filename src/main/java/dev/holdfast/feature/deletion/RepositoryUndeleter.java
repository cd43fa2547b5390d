package dev.holdfast.feature.deletion;

import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.nodes.NodesTable;
import dev.holdfast.store.pins.PinsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Undoes a delete, in one transaction that touches no disk.
 *
 * <p>Whatever removes or adopts one of the repository's directories first makes the delete irrevocable, under the lock that this
 * transaction holds. So the directories are as the delete left them, except on a disk that was replaced, which the replicas' rows record.
 */
@Singleton
class RepositoryUndeleter {
    private final Database database;
    private final Catalog catalog;
    private final DeletedRepositoriesTable deleted;
    private final NodesTable nodes;
    private final TombstonesTable tombstones;
    private final ExpectedDirectories directories;
    private final PinsTable pins;
    private final JobQueue jobs;
    private final EventsTable events;

    RepositoryUndeleter(
            Database database,
            Catalog catalog,
            DeletedRepositoriesTable deleted,
            NodesTable nodes,
            TombstonesTable tombstones,
            ExpectedDirectories directories,
            PinsTable pins,
            JobQueue jobs,
            EventsTable events) {
        this.database = database;
        this.catalog = catalog;
        this.deleted = deleted;
        this.nodes = nodes;
        this.tombstones = tombstones;
        this.directories = directories;
        this.pins = pins;
        this.jobs = jobs;
        this.events = events;
    }

    /** Brings the repository back, under its old name if {@code relativePath} is null. */
    Uni<Repository> undelete(Caller caller, RepositoryId id, @Nullable String relativePath) {
        return database.transaction(transaction -> lock(transaction, id)
                .call(left -> requireFreePath(transaction, left.repository()))
                .invoke(RepositoryUndeleter::requireLastWrite)
                .chain(left -> moveBack(transaction, caller, left.repository(), relativePath))
                .call(back -> resumeReplicas(transaction, back))
                .call(() -> resumePins(transaction, id))
                .map(Placement::repository)
                .call(back -> events.record(
                        transaction,
                        EventType.REPOSITORY_UNDELETED,
                        id,
                        caller.name(),
                        back.name().toJson())));
    }

    /** As in any other change, only an unlimited admin may choose another name, or end an expiry. An undelete ends one that has passed. */
    private Uni<Placement> moveBack(Sql transaction, Caller caller, Repository was, @Nullable String relativePath) {
        RepositoryName name = relativePath == null
                ? was.name()
                : new RepositoryName(was.name().virtualStorage(), relativePath);
        if (!name.equals(was.name())) {
            caller.requireUnlimitedAdmin();
        }
        return deleted.undelete(transaction, was.id(), name)
                .chain(() -> catalog.placement(transaction, was.id()))
                .invoke(back -> {
                    if (!Objects.equals(was.expiresAt(), back.repository().expiresAt())) {
                        caller.requireUnlimitedAdmin();
                    }
                });
    }

    /** The locks on the nodes keep a node from joining with a new disk, or being forgotten, between the checks and the commit. */
    private Uni<Placement> lock(Sql transaction, RepositoryId id) {
        return nodes.lock(transaction)
                .chain(() -> deleted.lockEvenIfDeleted(transaction, id))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .transform(unknown -> goneForGood(id))
                .invoke(locked -> {
                    if (!locked.deleted()) {
                        throw ErrorCode.INVALID_STATE.because("Repository " + id + " is not deleted.");
                    }
                })
                .chain(() -> deleted.lockNodes(transaction, id))
                .chain(() -> deleted.undoable(transaction, id))
                .map(found -> found.orElseThrow(() -> goneForGood(id)));
    }

    /** The answer does not depend on whether the repository's rows have been erased yet. */
    private static Problem goneForGood(RepositoryId id) {
        return ErrorCode.REPOSITORY_NOT_FOUND.because(
                "There is no repository " + id + " to undelete. A delete is final"
                        + " once HOLDFAST_REMOVE_AFTER has passed, the repository has been purged, or its directory has been adopted.");
    }

    private Uni<Void> requireFreePath(Sql transaction, Repository repository) {
        String detail = "Another repository has been adopted at " + repository.replicaPath() + ", where repository "
                + repository.id() + " lay.";
        return directories
                .owner(transaction, repository.name().virtualStorage(), repository.replicaPath())
                .chain(successor -> whenPresent(
                        successor,
                        other -> ErrorCode.INVALID_STATE.because(detail).uni()));
    }

    /** Nothing is copied while a repository is deleted, so its last current copy may have been lost meanwhile. */
    private static void requireLastWrite(Placement left) {
        if (!left.hasLastWrite()) {
            throw ErrorCode.INVALID_STATE.because("No disk has the last write of repository " + left.id()
                    + ": the nodes that had it were forgotten, or have new disks. If another node has an older copy at "
                    + left.repository().replicaPath() + ", adopt that.");
        }
    }

    /** The tombstones of replicas that were given up before the delete stay, and their jobs need not wait any longer. */
    private Uni<Void> resumeReplicas(Sql transaction, Placement back) {
        RepositoryId id = back.id();
        Function<String, Uni<?>> resume = node -> tombstones
                .confirm(transaction, id, node)
                .chain(() -> jobs.withdraw(transaction, ExpectedDirectories.removal(id, node)))
                .chain(() -> jobs.enqueue(transaction, ReplicaJobs.replication(id, node), Duration.ZERO));
        return Loops.each(back.nodes(replica -> true), resume)
                .chain(() -> tombstones.nodes(transaction, id))
                .chain(givenUp -> Loops.each(
                        givenUp,
                        node -> jobs.enqueue(transaction, ExpectedDirectories.removal(id, node), Duration.ZERO)))
                .call(() -> jobs.enqueue(transaction, ReplicaJobs.assignment(id), Duration.ZERO));
    }

    /** Makes up for nodes of an older version, which neither release a deleted repository's pins for a note nor hand commits over to it. */
    private Uni<Void> resumePins(Sql transaction, RepositoryId id) {
        return pins.removeOwnersWithoutNote(transaction, id)
                .chain(disowned -> pins.dropOwnerless(transaction, id, disowned))
                .chain(() -> tombstones.awaitAgain(transaction, id))
                .chain(() -> jobs.enqueue(transaction, PinsTable.job(id), Duration.ZERO))
                .chain(() -> pins.withdrawIdleJob(transaction, id));
    }
}
