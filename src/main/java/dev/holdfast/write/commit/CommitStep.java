package dev.holdfast.write.commit;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.together;
import static dev.holdfast.platform.async.Unis.when;
import static java.util.Objects.requireNonNull;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Batcher.Answers;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.ReceiptsTable;
import dev.holdfast.store.refs.RefsTable;
import dev.holdfast.write.prepare.PreparedBatch;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The Commit step: the one transaction that makes a batch happen.
 *
 * <p>It stores nothing unless the repository's generation and fence are still what they were before Prepare. This check keeps the
 * Fenced promise even when the lease has expired.
 */
@Singleton
public class CommitStep {
    /** A replica that missed Prepare usually catches up during Apply. Its job waits this long, and then often has little to do. */
    private static final Duration STRAGGLER_DELAY = Duration.ofMillis(500);

    private final Database database;
    private final Catalog catalog;
    private final RefsTable refs;
    private final PinsTable pins;
    private final ReceiptsTable receipts;
    private final JobQueue jobs;
    private final ChangeSetStore store;
    private final GroupCommit groupCommit;

    CommitStep(
            Database database,
            Catalog catalog,
            RefsTable refs,
            PinsTable pins,
            ReceiptsTable receipts,
            JobQueue jobs,
            ChangeSetStore store,
            GroupCommit groupCommit) {
        this.database = database;
        this.catalog = catalog;
        this.refs = refs;
        this.pins = pins;
        this.receipts = receipts;
        this.jobs = jobs;
        this.store = store;
        this.groupCommit = groupCommit;
    }

    public Uni<CommitOutcome> run(PreparedBatch prepared, List<Write> writes) {
        return GroupCommit.suits(prepared, writes) ? optimistically(prepared, writes) : underLock(prepared, writes);
    }

    /**
     * Decides without reading anything, on the assumption that no commit has a pin and that keep-around is not paused. The statement
     * that stores the change set checks both. If it leaves the change set out, the batch is decided again under the lock.
     */
    private Uni<CommitOutcome> optimistically(PreparedBatch prepared, List<Write> writes) {
        BatchDecision decision = BatchDecision.of(
                new BatchDecision.Facts(prepared.placement().repository(), false, List.of(), List.of(), List.of()),
                prepared,
                writes);
        Uni<Boolean> stored =
                decision.changes().raisesGeneration() ? groupCommit.tryToStore(decision.changes()) : just(false);
        return stored.chain(isStored -> isStored ? just(committed(prepared, decision)) : underLock(prepared, writes));
    }

    private Uni<CommitOutcome> underLock(PreparedBatch prepared, List<Write> writes) {
        Repository expected = prepared.placement().repository();
        return database.transaction(transaction -> lockAndRead(transaction, expected.id(), writes)
                .chain(facts -> {
                    if (!facts.repository().unchangedSince(expected)) {
                        return just(new CommitOutcome.Overtaken());
                    }
                    BatchDecision decision = BatchDecision.of(facts, prepared, writes);
                    return together(
                                    store.store(transaction, decision.changes()),
                                    when(
                                            decision.changes().raisesGeneration(),
                                            () -> scheduleFollowUps(transaction, prepared)))
                            .call(() -> when(
                                    facts.keepAroundPaused()
                                            && !decision.changes()
                                                    .pins()
                                                    .owned()
                                                    .isEmpty(),
                                    () -> jobs.ensureQueued(transaction, PinsTable.job(expected.id()), Duration.ZERO)))
                            .replaceWith(committed(prepared, decision));
                }));
    }

    /** The statements are sent together, and run in order. So the refs, pins and keys are read under the lock. */
    private Uni<BatchDecision.Facts> lockAndRead(Sql transaction, RepositoryId id, List<Write> writes) {
        List<RefChange> refChanges = new ArrayList<>();
        Set<Sha> pinned = new HashSet<>();
        List<IdempotencyKey> keys = new ArrayList<>();
        for (Write write : writes) {
            if (write instanceof Write.OfPins ofPins) {
                pinned.addAll(ofPins.shas());
            } else if (write instanceof Write.ChangeRefs ofRefs) {
                if (ofRefs.receipt() != null) {
                    keys.add(ofRefs.receipt().key());
                }
                if (ofRefs.pin() != null) {
                    pinned.addAll(ofRefs.neededObjects());
                }
                for (RefChange change : ofRefs.changes()) {
                    if (change.name().reserved()) {
                        pinned.add(requireNonNull(change.newSha()));
                    } else {
                        refChanges.add(change);
                    }
                }
            }
        }
        return Uni.combine()
                .all()
                .unis(
                        catalog.lock(transaction, id),
                        refChanges.isEmpty()
                                ? just(List.<RefsTable.Ref>of())
                                : refs.relevantTo(transaction, id, refChanges),
                        pinned.isEmpty() ? just(List.<Pin>of()) : pins.get(transaction, id, pinned),
                        receipts.taken(transaction, keys))
                .with((locked, currentRefs, currentPins, takenKeys) -> new BatchDecision.Facts(
                        locked.repository(),
                        locked.mode() == KeepAroundMode.PAUSED,
                        currentRefs,
                        currentPins,
                        takenKeys));
    }

    /** Enqueues the jobs of replicas that missed Prepare, and wakes the jobs that waited for a replica which is back. */
    private Uni<Void> scheduleFollowUps(Sql transaction, PreparedBatch prepared) {
        RepositoryId id = prepared.placement().id();
        List<Uni<?>> statements = new ArrayList<>();
        for (String node : prepared.stragglers()) {
            statements.add(jobs.ensureQueued(transaction, ReplicaJobs.replication(id, node), STRAGGLER_DELAY));
        }
        if (prepared.foundMissingReplica()) {
            // The directory is back as it was, so no convergence will run that could wake these jobs.
            statements.add(jobs.wake(transaction, Set.of(Cause.UNAVAILABLE), id, null));
        }
        return Loops.pipelined(statements);
    }

    private static CommitOutcome committed(PreparedBatch prepared, BatchDecision decision) {
        ChangeSet changes = decision.changes();
        long generation = changes.after().generation();
        return new CommitOutcome.Committed(
                prepared,
                changes.before(),
                changes.targetAfter(),
                changes.refChanges(),
                new Answers<>(decision.verdicts().stream()
                        .map(verdict -> verdict.answer(generation))
                        .toList()));
    }
}
