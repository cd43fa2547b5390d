package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.request.Write;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Takes pins from their owners. That is done, and final, once its transaction commits. The refs that lose their last
 * owner are removed by a write, which is tried once and then left to the job.
 */
@Singleton
public class PinReleaser {
    private static final int CHUNK = KeepAroundJob.PAGE;

    private final RateLimitedLog quiet = new RateLimitedLog(PinReleaser.class);
    private final Database database;
    private final Catalog catalog;
    private final PinsTable pins;
    private final PinQueries queries;
    private final JobQueue jobs;
    private final RefUpdates refUpdates;

    PinReleaser(
            Database database,
            Catalog catalog,
            PinsTable pins,
            PinQueries queries,
            JobQueue jobs,
            RefUpdates refUpdates) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.queries = queries;
        this.jobs = jobs;
        this.refUpdates = refUpdates;
    }

    /**
     * What one transaction released.
     *
     * @param ownerless the pins whose refs must go
     * @param more whether the owner may have more pins than one transaction takes
     */
    public record Released(RepositoryId id, List<Sha> ownerless, boolean more) {}

    /** Releases an owner's pins: all, or one. It is refused if any of them is a note's. */
    Uni<Void> release(RepositoryId id, String owner, @Nullable Sha sha) {
        return refuseBound(id, owner, sha)
                .chain(() -> inChunks(
                        transaction -> drop(transaction, id, pins.disown(transaction, id, owner, sha, CHUNK))));
    }

    /** Releases a note's pins in the transaction that deletes it. Pass the result to {@link #removeRefs} after it commits. */
    public Uni<Released> disownBound(Sql transaction, RepositoryId id, String owner) {
        return drop(transaction, id, pins.disownBound(transaction, id, owner));
    }

    /** Never fails. Tells whether the refs are gone. */
    public Uni<Boolean> removeRefs(Released released) {
        if (released.ownerless().isEmpty()) {
            return just(true);
        }
        return refUpdates
                .submitPins(released.id(), new Write.ReleasePins(released.ownerless()))
                .replaceWith(true)
                .onFailure()
                .recoverWithUni(
                        failure -> quiet.survive("Deferring a release", defer(released.id(), Problem.of(failure)))
                                .replaceWith(false));
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> releaseExpired() {
        return quiet.survive(
                "Releasing expired pins",
                queries.withExpiredOwners(database, CHUNK)
                        .chain(ids -> Multi.createFrom()
                                .iterable(ids)
                                .onItem()
                                .transformToUni(id -> quiet.survive(
                                        "Releasing expired pins",
                                        inChunks(transaction ->
                                                drop(transaction, id, pins.disownExpired(transaction, id, CHUNK)))))
                                .merge(8)
                                .onItem()
                                .ignoreAsUni()));
    }

    /** This only tells the caller. A note that is stored just after it is safe too, as no release takes a bound hold. */
    private Uni<Void> refuseBound(RepositoryId id, String owner, @Nullable Sha sha) {
        if (!Ownership.namesANote(owner)) {
            return done();
        }
        return pins.anyBound(database, id, owner, sha)
                .chain(bound -> bound
                        ? ErrorCode.INVALID_STATE
                                .because(
                                        owner
                                                + " is a note, whose pins go with it. Nothing was released: delete the note instead.")
                                .with("field", "owner")
                                .uni()
                        : done());
    }

    private Uni<Void> inChunks(Function<Sql, Uni<Released>> chunk) {
        AtomicBoolean writable = new AtomicBoolean(true);
        return Multi.createBy()
                .repeating()
                .uni(() -> database.transaction(chunk)
                        .call(released -> writable.get() ? removeRefs(released).invoke(writable::set) : done()))
                .whilst(Released::more)
                .onItem()
                .ignoreAsUni();
    }

    private Uni<Released> drop(Sql transaction, RepositoryId id, Uni<List<Sha>> disowning) {
        return catalog.lock(transaction, id)
                .chain(() -> disowning)
                .chain(disowned -> pins.dropOwnerless(transaction, id, disowned)
                        .call(ownerless -> ownerless.isEmpty()
                                ? pins.withdrawIdleJob(transaction, id)
                                : jobs.cover(transaction, PinsTable.job(id), IntentStore.FALLBACK_DELAY))
                        .map(ownerless -> new Released(id, ownerless, disowned.size() == CHUNK)));
    }

    private Uni<?> defer(RepositoryId id, Problem problem) {
        return database.transaction(transaction -> catalog.lock(transaction, id)
                .chain(locked ->
                        jobs.defer(transaction, PinsTable.job(id), problem, locked.mode() != KeepAroundMode.ONCE)));
    }
}
