package dev.holdfast.feature.keeparound;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinsTable;
import dev.holdfast.write.request.Write;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Pins for records that Holdfast stores itself. The intents are stored in the record's own transaction and never again, so
 * a record that is deleted while its pins are being written leaves none behind.
 */
@Singleton
public class RecordPins {
    private final Catalog catalog;
    private final PinsTable pins;
    private final JobQueue jobs;
    private final PinAttempts attempts;
    private final PinDeferrals deferrals;
    private final KeepAroundReport report;

    RecordPins(Catalog catalog, PinsTable pins, JobQueue jobs, PinAttempts attempts, PinDeferrals deferrals, KeepAroundReport report) {
        this.catalog = catalog;
        this.pins = pins;
        this.jobs = jobs;
        this.attempts = attempts;
        this.deferrals = deferrals;
        this.report = report;
    }

    /** Intents that are stored, and those of their commits that have no ref yet. */
    public record Promise(RepositoryId id, List<PinIntent> intents, KeepAroundMode mode, Set<Sha> pending) {}

    /** Stores intents, which have one source and name no fork. Pass the result to {@link #fulfil} after the transaction commits. */
    public Uni<Promise> promise(Sql transaction, RepositoryId id, List<PinIntent> intents) {
        return catalog.lock(transaction, id)
                .chain(locked -> pins.intendBound(transaction, id, intents)
                        .map(stored -> new Promise(id, intents, locked.mode(), Pinner.pending(stored))))
                .call(promise -> promise.pending().isEmpty()
                        ? Uni.createFrom().voidItem()
                        : jobs.cover(transaction, PinsTable.job(id), Pinner.FALLBACK_DELAY));
    }

    /** Tries the write once, and never fails. A pin that has been released meanwhile has no result. */
    public Uni<List<KeepAroundResult>> fulfil(Promise promise, long deadline) {
        List<Sha> shas = PinIntent.shasOf(promise.intents());
        String source = promise.intents().get(0).ownership().source();
        return write(promise, deadline).map(written -> {
            Map<Sha, PinOutcome> fates = new HashMap<>(PinOutcome.all(shas, PinOutcome.of(Outcome.ALREADY_KEPT)));
            fates.keySet().removeAll(promise.pending());
            fates.putAll(written);
            report.answered(KeepAroundReport.named(promise.id()), source, fates);
            return KeepAroundResult.of(
                    promise.id().value(),
                    null,
                    shas.stream().filter(fates::containsKey).toList(),
                    fates);
        });
    }

    private Uni<Map<Sha, PinOutcome>> write(Promise promise, long deadline) {
        Set<Sha> pending = promise.pending();
        if (pending.isEmpty()) {
            return Uni.createFrom().item(Map.of());
        }
        List<PinIntent> waiting = promise.intents().stream()
                .map(intent -> intent.only(pending::contains))
                .toList();
        return attempts.once(promise.id(), Write.keeping(List.copyOf(pending), null), promise.mode(), deadline)
                .onFailure()
                .recoverWithUni(failure -> deferrals.deferPromised(promise.id(), waiting, Problem.of(failure)))
                .onFailure()
                .recoverWithItem(failure -> PinOutcome.all(pending, undeferred(Problem.of(failure))));
    }

    /** The promise left a job for the pins, so they are pending even if their failure cannot be recorded. */
    private static PinOutcome undeferred(Problem problem) {
        return problem.code() == ErrorCode.REPOSITORY_NOT_FOUND
                ? PinOutcome.of(Outcome.REPOSITORY_MISSING)
                : new PinOutcome(Outcome.PENDING, Cause.of(problem), null);
    }
}
