package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.keeparound.PinOutcome.Kind;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.Pin;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.ArrayList;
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
     * Stores the intents and schedules the job in one transaction, so a pin is reported as {@code pending} only if it has both its row and
     * its job. The outcome can also be {@code written}, because a write whose outcome was unknown may have happened after all.
     */
    Uni<Map<Sha, PinOutcome>> defer(RepositoryId id, List<PinIntent> intents, Problem problem) {
        return defer(id, intents, problem, transaction -> pins.storePromisedIntents(transaction, id, intents));
    }

    /** As {@link #defer}, for intents that a record has stored already. A pin that was released since stays so, and has no outcome. */
    Uni<Map<Sha, PinOutcome>> deferBound(RepositoryId id, List<PinIntent> intents, Problem problem) {
        return defer(id, intents, problem, transaction -> pins.get(transaction, id, PinIntent.shasOf(intents)));
    }

    private Uni<Map<Sha, PinOutcome>> defer(
            RepositoryId id, List<PinIntent> intents, Problem problem, Function<Sql, Uni<List<Pin>>> rows) {
        return database.transaction(transaction -> catalog.lock(transaction, id)
                        .chain(locked -> rows.apply(transaction)
                                .chain(stored -> outcomes(transaction, locked, stored, problem))))
                .invoke(outcomes -> intents.forEach(intent -> reportUnwritten(id, intent, outcomes, problem)));
    }

    private void reportUnwritten(RepositoryId id, PinIntent intent, Map<Sha, PinOutcome> outcomes, Problem problem) {
        PinIntent unwritten = intent.only(
                sha -> outcomes.containsKey(sha) && outcomes.get(sha).kind().unwritten());
        report.unwritten(id, unwritten.shas(), intent.ownership().source(), problem);
    }

    /** Reads the outcomes from the pins' states, and schedules the job if any pin is pending. */
    private Uni<Map<Sha, PinOutcome>> outcomes(
            Sql transaction, Catalog.RepositoryWithMode locked, List<Pin> stored, Problem problem) {
        Map<Sha, PinOutcome> outcomes = new HashMap<>();
        List<Sha> pending = new ArrayList<>();
        for (Pin pin : stored) {
            switch (pin.state()) {
                case KEPT -> outcomes.put(pin.sha(), PinOutcome.of(Kind.WRITTEN));
                case MISSING -> outcomes.put(pin.sha(), PinOutcome.of(Kind.COMMIT_MISSING));
                case PENDING -> pending.add(pin.sha());
                case RELEASED -> {}
            }
        }
        if (pending.isEmpty()) {
            return just(outcomes);
        }
        return deferJob(transaction, locked, problem)
                .invoke(job -> outcomes.putAll(PinOutcome.all(pending, PinOutcome.deferred(Cause.of(problem), job))))
                .replaceWith(outcomes);
    }

    /** Leaves the refs of released pins to the job. */
    Uni<Job> deferRelease(RepositoryId id, Problem problem) {
        return database.transaction(
                transaction -> catalog.lock(transaction, id).chain(locked -> deferJob(transaction, locked, problem)));
    }

    private Uni<Job> deferJob(Sql transaction, Catalog.RepositoryWithMode locked, Problem problem) {
        boolean mayRetry = locked.mode() != KeepAroundMode.ONCE;
        return jobs.defer(transaction, PinsTable.job(locked.repository().id()), problem, mayRetry);
    }
}
