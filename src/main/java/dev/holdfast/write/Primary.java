package dev.holdfast.write;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.together;

import dev.holdfast.model.Advance;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.async.Batcher.Answers;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.lease.Leases.Lease;
import dev.holdfast.write.commit.CommitOutcome.Committed;
import dev.holdfast.write.commit.CommitStep;
import dev.holdfast.write.prepare.PrepareStep;
import dev.holdfast.write.prepare.PreparedBatch;
import dev.holdfast.write.request.PrimaryCall;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Makes the writes of a repository. All writes that are waiting form one batch, which takes these steps:
 *
 * <ol>
 *   <li><b>Lease.</b> Take the repository's lease in Redis, or keep using it from an earlier batch.
 *   <li><b>Prepare.</b> A majority of the replicas catches up to the current generation, and holds the batch's objects on disk.
 *   <li><b>Commit.</b> One transaction decides the writes and raises the generation, unless the repository has changed since Prepare.
 *   <li><b>Apply.</b> The replicas write the refs to disk. The answers go out when a majority has.
 * </ol>
 *
 * If a batch changes only a few keep-around refs and another batch is waiting, that batch's Prepare takes the changes to the replicas. The
 * first batch then has no Apply, and is answered right after Commit.
 *
 * <p>A crash before Commit leaves only objects that nothing refers to. After Commit, any replica can finish from the ref log.
 */
@Singleton
public class Primary implements Storage.CallHandler<Primary.Submit, WriteResult> {
    private static final int TRIES = 5;

    private final Batcher<RepositoryId, Write, WriteResult> batcher = new Batcher<>(this::writeBatch, Write::size);

    private final Map<Lease, Inheritance> inheritances = Collections.synchronizedMap(new WeakHashMap<>());

    private final LeaseStep leaseStep;
    private final Catalog catalog;
    private final PrepareStep prepareStep;
    private final CommitStep commitStep;
    private final ApplyStep applyStep;
    private final MeterRegistry metrics;
    private final DistributionSummary batchSizes;
    private final CommittedWrites committedWrites;

    Primary(
            LeaseStep leaseStep,
            Catalog catalog,
            PrepareStep prepareStep,
            CommitStep commitStep,
            ApplyStep applyStep,
            CommittedWrites committedWrites,
            MeterRegistry metrics) {
        this.leaseStep = leaseStep;
        this.catalog = catalog;
        this.prepareStep = prepareStep;
        this.commitStep = commitStep;
        this.applyStep = applyStep;
        this.committedWrites = committedWrites;
        this.metrics = metrics;
        this.batchSizes = metrics.summary("holdfast.write.batch.requests");
    }

    /**
     * What a batch leaves to the next batch that uses the same lease.
     *
     * @param placement spares the next batch a query. Commit checks it like one that was just read
     * @param unapplied the batch's changes, if it had no Apply
     */
    private record Inheritance(
            Placement placement, @Nullable Advance unapplied) {}

    /** Asks a node to make a write, as the repository's primary. */
    @Storage.WireName("SubmitWriteWithReceipt")
    public record Submit(RepositoryId id, Write write) implements PrimaryCall<WriteResult> {
        @Override
        public boolean repeatable() {
            return write instanceof Write.OfPins;
        }

        /** Long enough for the primary to report that its own calls timed out, and for a large write to be made. */
        @Override
        public Duration deadline(Duration ordinary) {
            return ordinary.multipliedBy(2).plusMillis(write.size() / 2);
        }
    }

    @Override
    public Uni<WriteResult> handle(Submit submit) {
        return batcher.submit(submit.id(), submit.write());
    }

    /** Queues writes together, so that they are decided in this order. */
    Uni<Answers<WriteResult>> handleInOrder(RepositoryId id, List<Write> writes) {
        return batcher.submitAll(id, writes);
    }

    private Uni<Answers<WriteResult>> writeBatch(RepositoryId id, List<Write> writes) {
        batchSizes.record(writes.size());
        return leaseStep
                .run(id)
                .chain(lease -> prepareAndCommit(id, writes, lease, TRIES)
                        .call(committed -> applyAndKeepLease(committed, lease))
                        .onFailure()
                        .call(lease::release))
                .map(committed -> {
                    committedWrites.add(writes.size());
                    return committed.answers();
                });
    }

    private Uni<Committed> prepareAndCommit(RepositoryId id, List<Write> writes, Lease lease, int triesLeft) {
        return prepare(id, writes, inheritances.remove(lease))
                .invoke(() -> requireHeld(lease))
                .chain(prepared -> commitStep.run(prepared, writes))
                .chain(outcome -> outcome instanceof Committed committed
                        ? just(committed)
                        : startOver(id, writes, lease, triesLeft - 1));
    }

    private Uni<Committed> startOver(RepositoryId id, List<Write> writes, Lease lease, int triesLeft) {
        metrics.counter("holdfast.write.fenced").increment();
        return triesLeft > 0
                ? prepareAndCommit(id, writes, lease, triesLeft)
                : contended("was overtaken again and again").uni();
    }

    /** A failure counts only if the placement was up to date. The replicas of an inherited placement may have moved since. */
    private Uni<PreparedBatch> prepare(RepositoryId id, List<Write> writes, @Nullable Inheritance inherited) {
        if (inherited == null) {
            return catalog.placement(id).chain(placement -> prepareStep.run(placement, writes, null));
        }
        return prepareStep
                .run(inherited.placement(), writes, inherited.unapplied())
                .onFailure()
                .recoverWithUni(failure -> catalog.placement(id)
                        .chain(now -> now.repository()
                                        .unchangedSince(inherited.placement().repository())
                                ? Uni.createFrom().failure(failure)
                                : prepareStep.run(now, writes, null)));
    }

    /** A lease whose tenure is over is released while Apply runs. That is safe, because Apply only ever moves a replica forward. */
    private Uni<Void> applyAndKeepLease(Committed committed, Lease lease) {
        Optional<Placement> after = committed.placementAfter().filter(placement -> lease.inTenure());
        boolean leftToNextBatch = after.isPresent()
                && committed.mayDeferRefs()
                && batcher.hasMore(committed.after().id());
        Advance unapplied = leftToNextBatch ? new Advance(committed.before().version(), committed.changes()) : null;
        after.ifPresent(placement -> inheritances.put(lease, new Inheritance(placement, unapplied)));
        return leftToNextBatch ? lease.keep() : together(applyStep.run(committed), lease.keep());
    }

    private static void requireHeld(Lease lease) {
        if (!lease.held()) {
            throw contended("lost its lease");
        }
    }

    private static Problem contended(String what) {
        return Cause.CONTENDED
                .because("The write " + what + " before it could commit. Nothing was changed; try again.")
                .nothingChanged();
    }
}
