package dev.holdfast.feature.deletion;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.pins.PinQueries;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.function.Consumer;

/** Deletes a repository, in one transaction that holds the lock on its row. */
@Singleton
class RepositoryDeleter {
    private final Database database;
    private final Catalog catalog;
    private final TombstonesTable tombstones;
    private final JobQueue jobs;
    private final EventsTable events;
    private final PinQueries pins;
    private final Duration removeAfter;

    RepositoryDeleter(
            Database database,
            Catalog catalog,
            TombstonesTable tombstones,
            JobQueue jobs,
            EventsTable events,
            PinQueries pins,
            Settings settings) {
        this.database = database;
        this.catalog = catalog;
        this.tombstones = tombstones;
        this.jobs = jobs;
        this.events = events;
        this.pins = pins;
        this.removeAfter = settings.upkeep().removeAfter();
    }

    /** Deletes the repository from the catalog. Its directories stay for a while, and tombstones record them. */
    Uni<Void> delete(RepositoryId id, String actor, Consumer<Repository> precondition) {
        return database.transaction(transaction -> catalog.lock(transaction, id)
                .map(Catalog.RepositoryWithMode::repository)
                .invoke(precondition)
                .chain(locked -> deleteLocked(transaction, locked, actor)));
    }

    /** The replicas' rows are locked before the jobs' rows. Reports of damage use the same order, so the two cannot deadlock. */
    Uni<Void> deleteLocked(Sql transaction, Repository repository, String actor) {
        RepositoryId id = repository.id();
        JsonObject name = repository.name().toJson();
        return catalog.placement(transaction, id)
                .call(() -> catalog.delete(transaction, id, removeAfter))
                .call(() -> jobs.abandon(transaction, id, TombstonesTable.REMOVAL))
                .call(placement -> leaveTombstones(transaction, placement))
                .chain(() -> events.record(transaction, EventType.REPOSITORY_DELETED, id, actor, name));
    }

    /** The repository's row is gone by now. So no new pin can name it as a fork, and this query sees every pin that does. */
    private Uni<Void> leaveTombstones(Sql transaction, Placement deleted) {
        return pins.copyingFrom(transaction, deleted.id())
                .chain(waiting -> Loops.each(
                        deleted.replicas(),
                        replica -> waiting.isEmpty() || !replica.seeded()
                                ? tombstones.add(transaction, deleted.target(), replica.node(), removeAfter)
                                : tombstones.addAwaited(transaction, deleted.target(), replica.node(), removeAfter)));
    }
}
