package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.model.Actors;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Releases pins from their owners. A release is final as soon as its transaction commits. A write then removes the refs of the pins that
 * have lost their last owner. That write is tried once, and is left to the {@link KeepAroundJob} if it fails.
 */
@Singleton
public class PinReleaser {
    private static final int CHUNK = KeepAroundJob.PAGE;
    private static final int REPOSITORIES_AT_ONCE = 8;
    private static final String EXPIRY = "Releasing expired pins";

    private final RateLimitedLog log = new RateLimitedLog(PinReleaser.class);
    private final Database database;
    private final Catalog catalog;
    private final DeletedRepositoriesTable deleted;
    private final PinsTable pins;
    private final PinQueries queries;
    private final JobQueue jobs;
    private final PinDeferrals deferrals;
    private final RefUpdates refUpdates;

    PinReleaser(
            Database database,
            Catalog catalog,
            DeletedRepositoriesTable deleted,
            PinsTable pins,
            PinQueries queries,
            JobQueue jobs,
            PinDeferrals deferrals,
            RefUpdates refUpdates) {
        this.database = database;
        this.catalog = catalog;
        this.deleted = deleted;
        this.pins = pins;
        this.queries = queries;
        this.jobs = jobs;
        this.deferrals = deferrals;
        this.refUpdates = refUpdates;
    }

    /**
     * What one transaction released.
     *
     * @param ownerless the pins that have lost their last owner, and whose refs must be removed
     * @param more whether the owner may have more pins than one transaction takes
     */
    public record Released(RepositoryId id, List<Sha> ownerless, boolean more) {}

    /** Releases an owner's pin of one commit or, for null, all its pins. The release is refused if a note owns any of them. */
    Uni<Void> release(RepositoryId id, String owner, @Nullable Sha sha, String actor) {
        return when(Ownership.namesANote(owner), () -> refuseIfNoteOwns(id, owner, sha))
                .chain(() -> inChunks(
                        actor,
                        transaction -> catalog.lock(transaction, id)
                                .chain(() -> pins.removeOwner(transaction, id, owner, sha, CHUNK))
                                .chain(disowned -> endOwnerless(transaction, id, disowned))));
    }

    /** Releases the pins that are bound to a note, in the transaction that deletes the note. Call {@link #removeRefs} afterwards. */
    public Uni<Released> releaseBound(Sql transaction, RepositoryId id, String owner) {
        return releaseEvenIfDeleted(transaction, id, pins.removeBoundOwner(transaction, id, owner));
    }

    /** Never fails. Returns whether the refs are gone. If they are not, the job will remove them. */
    public Uni<Boolean> removeRefs(Released released, String actor) {
        if (released.ownerless().isEmpty()) {
            return just(true);
        }
        RepositoryId id = released.id();
        Uni<WriteResult> write = refUpdates.submitPins(id, new Write.ReleasePins(released.ownerless(), actor));
        return write.replaceWith(true).onFailure().recoverWithUni(failure -> {
            Uni<?> deferral = deferrals.deferRelease(id, Problem.of(failure));
            return log.survive("Deferring a release", deferral).replaceWith(false);
        });
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> releaseExpired() {
        Multi<RepositoryId> due =
                queries.withExpiredOwners(database, CHUNK).onItem().disjoint();
        Multi<Void> releases =
                due.onItem().transformToUni(this::releaseExpiredIn).merge(REPOSITORIES_AT_ONCE);
        return log.survive(EXPIRY, releases.onItem().ignoreAsUni());
    }

    private Uni<Void> releaseExpiredIn(RepositoryId id) {
        Function<Sql, Uni<Released>> chunk =
                transaction -> releaseEvenIfDeleted(transaction, id, pins.removeExpiredOwners(transaction, id, CHUNK));
        return log.survive(EXPIRY, inChunks(Actors.KEEP_AROUND, chunk));
    }

    /** This check only informs the caller. A note that is stored just after it is safe too, since a release skips a note's pins. */
    private Uni<Void> refuseIfNoteOwns(RepositoryId id, String owner, @Nullable Sha sha) {
        return pins.anyBound(database, id, owner, sha).chain(bound -> failIf(bound, () -> ownedByNote(owner)));
    }

    private static Problem ownedByNote(String owner) {
        return ErrorCode.INVALID_STATE
                .because(owner + " is a note, whose pins go with it. Nothing was released: delete the note instead.")
                .with("field", "owner");
    }

    /** Releases one chunk in each transaction. Once a write has failed, the refs of all later chunks are left to the job. */
    private Uni<Void> inChunks(String actor, Function<Sql, Uni<Released>> chunk) {
        AtomicBoolean writable = new AtomicBoolean(true);
        return Loops.<Released>repeatWhile(
                () -> database.transaction(chunk)
                        .call(released -> when(
                                writable.get(),
                                () -> removeRefs(released, actor).invoke(writable::set))),
                Released::more);
    }

    /** Runs {@code disown} under the repository's row lock. A deleted repository's refs are left for an undelete to remove. */
    private Uni<Released> releaseEvenIfDeleted(Sql transaction, RepositoryId id, Uni<List<Sha>> disown) {
        return deleted.lockEvenIfDeleted(transaction, id)
                .chain(locked -> disown.chain(disowned -> locked.deleted()
                        ? pins.dropOwnerless(transaction, id, disowned)
                                .replaceWith(new Released(id, List.of(), disowned.size() == CHUNK))
                        : endOwnerless(transaction, id, disowned)));
    }

    /** The job that this schedules removes the refs if this node dies first. */
    private Uni<Released> endOwnerless(Sql transaction, RepositoryId id, List<Sha> disowned) {
        return pins.dropOwnerless(transaction, id, disowned)
                .call(ownerless -> ownerless.isEmpty()
                        ? pins.withdrawIdleJob(transaction, id)
                        : jobs.ensureQueued(transaction, PinsTable.job(id), IntentStore.FALLBACK_DELAY))
                .map(ownerless -> new Released(id, ownerless, disowned.size() == CHUNK));
    }
}
