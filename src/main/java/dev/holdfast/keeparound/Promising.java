package dev.holdfast.keeparound;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.KeepAroundMode;
import dev.holdfast.db.Sql;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.pins.Intent;
import dev.holdfast.pins.Pins;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.refs.Write;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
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
public class Promising {
    private final Catalog catalog;
    private final Pins pins;
    private final Jobs jobs;
    private final Attempts attempts;
    private final Deferrals deferrals;
    private final KeepAroundReport report;

    Promising(Catalog catalog, Pins pins, Jobs jobs, Attempts attempts, Deferrals deferrals, KeepAroundReport report) {
        this.catalog = catalog;
        this.pins = pins;
        this.jobs = jobs;
        this.attempts = attempts;
        this.deferrals = deferrals;
        this.report = report;
    }

    /** Intents that are stored, and those of their commits that have no ref yet. */
    public record Promise(RepositoryId id, List<Intent> intents, KeepAroundMode mode, Set<Sha> pending) {}

    /** Stores intents, which have one source and name no fork. Pass the result to {@link #fulfil} after the transaction commits. */
    public Uni<Promise> promise(Sql transaction, RepositoryId id, List<Intent> intents) {
        return catalog.lock(transaction, id)
                .chain(locked -> pins.intendBound(transaction, id, intents)
                        .map(stored -> new Promise(id, intents, locked.mode(), Pinning.pending(stored))))
                .call(promise -> promise.pending().isEmpty()
                        ? Uni.createFrom().voidItem()
                        : jobs.cover(transaction, Pins.job(id), Pinning.FALLBACK_DELAY));
    }

    /** Tries the write once, and never fails. A pin that has been released meanwhile has no result. */
    public Uni<List<KeepAroundResult>> fulfil(Promise promise, long deadline) {
        List<Sha> shas = Intent.shasOf(promise.intents());
        String source = promise.intents().get(0).ownership().source();
        return write(promise, deadline).map(written -> {
            Map<Sha, Fate> fates = new HashMap<>(Fate.all(shas, Fate.of(Outcome.ALREADY_KEPT)));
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

    private Uni<Map<Sha, Fate>> write(Promise promise, long deadline) {
        Set<Sha> pending = promise.pending();
        if (pending.isEmpty()) {
            return Uni.createFrom().item(Map.of());
        }
        List<Intent> waiting = promise.intents().stream()
                .map(intent -> intent.only(pending::contains))
                .toList();
        return attempts.once(promise.id(), Write.keeping(List.copyOf(pending), null), promise.mode(), deadline)
                .onFailure()
                .recoverWithUni(failure -> deferrals.deferPromised(promise.id(), waiting, Problem.of(failure)))
                .onFailure()
                .recoverWithItem(failure -> Fate.all(pending, undeferred(Problem.of(failure))));
    }

    /** The promise left a job for the pins, so they are pending even if their failure cannot be recorded. */
    private static Fate undeferred(Problem problem) {
        return problem.code() == ErrorCode.REPOSITORY_NOT_FOUND
                ? Fate.of(Outcome.REPOSITORY_MISSING)
                : new Fate(Outcome.PENDING, Cause.of(problem), null);
    }
}
