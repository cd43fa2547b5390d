package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.PinIntent;
import dev.holdfast.store.pins.PinsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Stores intents before their refs are written, together with a job that writes the refs if this node dies first. */
@Singleton
class IntentStore {
    /** Longer than a request waits, so that the job runs only if the request's own attempt never reported back. */
    static final Duration FALLBACK_DELAY = Duration.ofSeconds(15);

    private final Database database;
    private final Catalog catalog;
    private final PinsTable pins;
    private final JobQueue jobs;

    IntentStore(Database database, Catalog catalog, PinsTable pins, JobQueue jobs) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.jobs = jobs;
    }

    /** Stores the intents of requests. An intent that names a deleted fork is not stored, and is not in the result. */
    Uni<StoredIntents> store(RepositoryId id, List<PinIntent> intents) {
        return database.transaction(transaction -> Uni.combine()
                .all()
                .unis(catalog.lock(transaction, id), withoutDeletedForks(transaction, intents))
                .withUni((locked, valid) ->
                        pins.storeIntents(transaction, id, valid).map(rows -> StoredIntents.of(locked, valid, rows)))
                .call(stored -> scheduleFallback(transaction, stored)));
    }

    /** Stores the intents of a record, such as a note, in that record's transaction. */
    Uni<StoredIntents> storeBound(Sql transaction, RepositoryId id, List<PinIntent> intents) {
        return catalog.lock(transaction, id)
                .chain(locked -> pins.storeBoundIntents(transaction, id, intents)
                        .map(rows -> StoredIntents.of(locked, intents, rows)))
                .call(stored -> scheduleFallback(transaction, stored));
    }

    /** This also locks the forks that exist. So the deletion of a fork either comes first, or sees the pins that wait for it. */
    private Uni<List<PinIntent>> withoutDeletedForks(Sql transaction, List<PinIntent> intents) {
        Stream<RepositoryId> forks = intents.stream().map(PinIntent::from).filter(Objects::nonNull);
        return catalog.lockAgainstDeletion(transaction, forks.distinct().toList())
                .map(existing -> intents.stream()
                        .filter(intent -> intent.from() == null || existing.contains(intent.from()))
                        .toList());
    }

    private Uni<Void> scheduleFallback(Sql transaction, StoredIntents stored) {
        JobKey job = PinsTable.job(stored.id());
        return when(!stored.pending().isEmpty(), () -> jobs.ensureQueued(transaction, job, FALLBACK_DELAY));
    }
}
