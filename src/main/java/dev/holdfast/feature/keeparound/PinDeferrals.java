package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinState;
import dev.holdfast.store.pins.PinsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Hands pins whose write failed to the repository's job. */
@Singleton
class PinDeferrals {
    private final Database database;
    private final Catalog catalog;
    private final PinsTable pins;
    private final JobQueue jobs;
    private final KeepAroundReport report;

    PinDeferrals(Database database, Catalog catalog, PinsTable pins, JobQueue jobs, KeepAroundReport report) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.jobs = jobs;
        this.report = report;
    }

    /**
     * Stores the intents as promised, so that {@code pending} is only ever said of a pin that has its row
     * and its job. A write whose outcome was unknown may turn out to have happened.
     */
    Uni<Map<Sha, PinOutcome>> defer(RepositoryId id, List<PinIntent> intents, Problem problem) {
        return defer(id, intents, problem, transaction -> pins.intend(transaction, id, intents, true));
    }

    /** For intents that were stored as promised. Those that have been released since stay so, and have no fate. */
    Uni<Map<Sha, PinOutcome>> deferPromised(RepositoryId id, List<PinIntent> intents, Problem problem) {
        return defer(id, intents, problem, transaction -> pins.get(transaction, id, PinIntent.shasOf(intents)));
    }

    private Uni<Map<Sha, PinOutcome>> defer(
            RepositoryId id, List<PinIntent> intents, Problem problem, Function<Sql, Uni<List<Pin>>> rows) {
        return database.transaction(transaction -> catalog.lock(transaction, id)
                        .chain(locked -> rows.apply(transaction)
                                .chain(stored -> outcomes(transaction, locked, stored, problem))))
                .invoke(outcomes -> intents.forEach(intent -> report.unwritten(
                        id,
                        intent.only(sha -> outcomes.containsKey(sha)
                                        && outcomes.get(sha).outcome().unwritten())
                                .shas(),
                        intent.ownership().source(),
                        problem)));
    }

    private Uni<Map<Sha, PinOutcome>> outcomes(
            Sql transaction, Catalog.Moded locked, List<Pin> stored, Problem problem) {
        Map<Sha, PinOutcome> outcomes = new HashMap<>();
        for (Pin pin : stored) {
            if (pin.state() == PinState.KEPT || pin.state() == PinState.MISSING) {
                outcomes.put(
                        pin.sha(),
                        PinOutcome.of(pin.state() == PinState.KEPT ? Outcome.WRITTEN : Outcome.COMMIT_MISSING));
            }
        }
        List<Sha> pending = stored.stream()
                .filter(pin -> pin.state() == PinState.PENDING)
                .map(Pin::sha)
                .toList();
        if (pending.isEmpty()) {
            return just(outcomes);
        }
        return jobs.defer(
                        transaction,
                        PinsTable.job(locked.repository().id()),
                        problem,
                        locked.mode() != KeepAroundMode.ONCE)
                .invoke(job -> pending.forEach(sha -> outcomes.put(sha, PinOutcome.deferred(Cause.of(problem), job))))
                .replaceWith(outcomes);
    }
}
