package dev.holdfast.keeparound;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.KeepAroundMode;
import dev.holdfast.db.Database;
import dev.holdfast.db.Sql;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.pins.Intent;
import dev.holdfast.pins.Pin;
import dev.holdfast.pins.PinState;
import dev.holdfast.pins.Pins;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.Problem;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Hands pins whose write failed to the repository's job. */
@Singleton
class Deferrals {
    private final Database database;
    private final Catalog catalog;
    private final Pins pins;
    private final Jobs jobs;
    private final KeepAroundReport report;

    Deferrals(Database database, Catalog catalog, Pins pins, Jobs jobs, KeepAroundReport report) {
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
    Uni<Map<Sha, Fate>> defer(RepositoryId id, List<Intent> intents, Problem problem) {
        return defer(id, intents, problem, transaction -> pins.intend(transaction, id, intents, true));
    }

    /** For intents that were stored as promised. Those that have been released since stay so, and have no fate. */
    Uni<Map<Sha, Fate>> deferPromised(RepositoryId id, List<Intent> intents, Problem problem) {
        return defer(id, intents, problem, transaction -> pins.get(transaction, id, Intent.shasOf(intents)));
    }

    private Uni<Map<Sha, Fate>> defer(
            RepositoryId id, List<Intent> intents, Problem problem, Function<Sql, Uni<List<Pin>>> rows) {
        return database.transaction(transaction -> catalog.lock(transaction, id)
                        .chain(locked ->
                                rows.apply(transaction).chain(stored -> fates(transaction, locked, stored, problem))))
                .invoke(fates -> intents.forEach(intent -> report.unwritten(
                        id,
                        intent.only(sha -> fates.containsKey(sha)
                                        && fates.get(sha).outcome().unwritten())
                                .shas(),
                        intent.ownership().source(),
                        problem)));
    }

    private Uni<Map<Sha, Fate>> fates(Sql transaction, Catalog.Moded locked, List<Pin> stored, Problem problem) {
        Map<Sha, Fate> fates = new HashMap<>();
        for (Pin pin : stored) {
            if (pin.state() == PinState.KEPT || pin.state() == PinState.MISSING) {
                fates.put(pin.sha(), Fate.of(pin.state() == PinState.KEPT ? Outcome.WRITTEN : Outcome.COMMIT_MISSING));
            }
        }
        Set<Sha> pending = Pinning.pending(stored);
        if (pending.isEmpty()) {
            return Uni.createFrom().item(fates);
        }
        return jobs.defer(
                        transaction, Pins.job(locked.repository().id()), problem, locked.mode() != KeepAroundMode.ONCE)
                .invoke(job -> pending.forEach(sha -> fates.put(sha, Fate.deferred(Cause.of(problem), job))))
                .replaceWith(fates);
    }
}
