package dev.holdfast.write;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.lease.Leases;
import dev.holdfast.write.commit.CommitStep;
import dev.holdfast.write.prepare.PrepareStep;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * Takes a repository's writes through the write path, all that wait as one batch:
 *
 * <ol>
 *   <li>Take the lease, or inherit it from the batch before.
 *   <li><b>Prepare:</b> a majority of replicas catches up to generation g, and holds the objects, synced.
 *   <li><b>Commit:</b> one transaction raises the generation from exactly g, if the fence is as it was.
 *   <li><b>Apply:</b> replicas write the refs. The answers go out when a majority has.
 * </ol>
 *
 * A crash before Commit leaves only unreferenced objects. After it, any replica finishes from the log.
 */
@Singleton
public class Primary implements Storage.CallHandler<Primary.Submit, WriteResult> {
    private static final Duration BATCH_DEADLINE = Duration.ofSeconds(30);
    private static final int TRIES = 5;

    private final Batcher<RepositoryId, Write, WriteResult> batcher = new Batcher<>(this::run, Write::size);

    /** What the batch that inherits a lease need not read again. Commit checks it, as it does any placement. */
    private final Map<Leases.Lease, Placement> bequests = Collections.synchronizedMap(new WeakHashMap<>());

    private final Leases leases;
    private final Catalog catalog;
    private final PrepareStep prepareStep;
    private final CommitStep commit;
    private final ApplyStep applyStep;
    private final MeterRegistry metrics;

    Primary(
            Leases leases,
            Catalog catalog,
            PrepareStep prepareStep,
            CommitStep commit,
            ApplyStep applyStep,
            MeterRegistry metrics) {
        this.leases = leases;
        this.catalog = catalog;
        this.prepareStep = prepareStep;
        this.commit = commit;
        this.applyStep = applyStep;
        this.metrics = metrics;
    }

    /** Hands a write to a node as the repository's primary. */
    @Storage.WireName("Submit")
    public record Submit(RepositoryId id, Write write) implements Storage.Call<WriteResult> {
        @Override
        public Class<WriteResult> answerType() {
            return WriteResult.class;
        }

        /** Long enough for the primary to say that its own calls timed out, and for a large write to be made. */
        @Override
        public Duration deadline(Duration ordinary) {
            return ordinary.multipliedBy(2).plusMillis(write.size() / 2);
        }
    }

    @Override
    public Class<Submit> type() {
        return Submit.class;
    }

    @Override
    public Uni<WriteResult> handle(Submit submit) {
        return batcher.submit(submit.id(), submit.write());
    }

    private Uni<List<Uni<WriteResult>>> run(RepositoryId id, List<Write> writes) {
        metrics.summary("holdfast.write.batch.requests").record(writes.size());
        return leases.take(id.value(), BATCH_DEADLINE)
                .chain(lease -> attempt(id, writes, lease, TRIES)
                        .onFailure()
                        .call(lease::release)
                        .chain(committed ->
                                apply(committed, batcher.hasMore(id) ? handOn(lease, committed) : lease.release())));
    }

    /** Apply only ever goes forward, so it needs no lease. */
    private Uni<List<Uni<WriteResult>>> apply(CommitStep.Committed committed, Uni<Void> lettingGo) {
        return Uni.combine()
                .all()
                .unis(lettingGo, applyStep.everywhere(committed))
                .discardItems()
                .replaceWith(committed.results());
    }

    private Uni<Void> handOn(Leases.Lease lease, CommitStep.Committed committed) {
        committed.placementAfter().ifPresent(placement -> bequests.put(lease, placement));
        return lease.handOn();
    }

    private Uni<CommitStep.Committed> attempt(RepositoryId id, List<Write> writes, Leases.Lease lease, int tries) {
        Placement inherited = bequests.remove(lease);
        return (inherited == null ? catalog.placement(id) : Uni.createFrom().item(inherited))
                .chain(placement -> prepareStep.run(placement, writes))
                .chain(prepared -> lease.held()
                        ? commit.run(prepared, writes)
                        : contended("lost its lease").uni())
                .chain(committed -> {
                    if (committed.isPresent()) {
                        return Uni.createFrom().item(committed.get());
                    }
                    metrics.counter("holdfast.write.fenced").increment();
                    return tries > 1
                            ? attempt(id, writes, lease, tries - 1)
                            : contended("was overtaken again and again").uni();
                });
    }

    private static Problem contended(String what) {
        return Cause.LEASE_HELD.because(
                "The write " + what + " before it could commit. Nothing was changed; try again.");
    }
}
