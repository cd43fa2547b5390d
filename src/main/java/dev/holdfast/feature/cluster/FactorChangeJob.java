package dev.holdfast.feature.cluster;

import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.feature.cluster.FactorChangesTable.FactorChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * The job that sets the replication factor of many repositories. Each transaction changes a few of them and records how far it came, so a
 * crash loses nothing. {@link AssignmentJob} then adds or removes the replicas.
 *
 * <p>A later request must win over an earlier one, even if the earlier one's job is backing off, or dies and is retried. So a job first
 * finishes every earlier request. The lock on a request's row makes the jobs that work on it take turns.
 */
@Singleton
class FactorChangeJob implements JobHandler {
    private static final String KIND = "replication_factor";
    private static final int BATCH = 25;

    private final Database database;
    private final FactorChangesTable changes;
    private final FactorExemptionsTable exemptions;
    private final Catalog catalog;
    private final JobQueue jobs;

    FactorChangeJob(
            Database database,
            FactorChangesTable changes,
            FactorExemptionsTable exemptions,
            Catalog catalog,
            JobQueue jobs) {
        this.database = database;
        this.changes = changes;
        this.exemptions = exemptions;
        this.catalog = catalog;
        this.jobs = jobs;
    }

    /** Each request gets a job of its own, even one that repeats an unfinished request, because another may lie between the two. */
    Uni<Job> enqueue(int factor, RepositorySelection selection) {
        Map<String, Object> arguments = Map.of(
                "replication_factor", factor, "request", UUID.randomUUID().toString());
        JobKey key = new JobKey(KIND, JobKey.NO_REPOSITORY, null, arguments);
        return database.scan(transaction -> jobs.enqueue(transaction, key, Duration.ZERO)
                .call(job -> changes.add(transaction, job, factor, selection)));
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public int concurrency() {
        return 1;
    }

    @Override
    public Uni<Void> run(Job job) {
        return reportProgress(job)
                .chain(() -> Loops.repeatWhile(() -> step(job).call(() -> reportProgress(job)), Optional::isPresent));
    }

    /** Gives the request that it worked on, or nothing if none is left. */
    private Uni<Optional<FactorChange>> step(Job job) {
        return database.transaction(transaction -> changes.lockOldest(transaction, job)
                .call(oldest -> whenPresent(oldest, change -> changeBatch(transaction, change))));
    }

    private Uni<Void> changeBatch(Sql transaction, FactorChange change) {
        return changes.next(transaction, change, BATCH)
                .chain(ids -> ids.isEmpty()
                        ? changes.advance(transaction, change, change.lastId(), 0)
                        : changeSomeOf(transaction, change, ids));
    }

    /**
     * Waits for the lock of the first repository alone, and stops before the next one that is locked. So no write ever waits for this
     * transaction while it waits for another repository. A repository that is deleted meanwhile is passed over.
     */
    private Uni<Void> changeSomeOf(Sql transaction, FactorChange change, List<Long> ids) {
        String lock = "SELECT id FROM repositories WHERE id = ANY($1) FOR NO KEY UPDATE";
        Object first = new Long[] {ids.get(0)};
        Object all = ids.toArray(Long[]::new);
        return transaction
                .execute(lock, first)
                .chain(() -> transaction.list(lock + " SKIP LOCKED", row -> row.getLong(0), all))
                .map(locked -> ids.stream().takeWhile(locked::contains).toList())
                .call(batch -> Loops.pipelined(batch.stream()
                        .<Uni<?>>map(id -> setFactor(transaction, new RepositoryId(id), change))
                        .toList()))
                .chain(batch ->
                        changes.advance(transaction, change, ids.get(Math.max(0, batch.size() - 1)), batch.size()));
    }

    private Uni<Void> setFactor(Sql transaction, RepositoryId id, FactorChange change) {
        int factor = change.factor();
        return catalog.lock(transaction, id)
                .map(Catalog.RepositoryWithMode::repository)
                .chain(before -> when(
                        before.replicationFactor() != factor,
                        () -> exemptions
                                .has(transaction, change.jobId(), id)
                                .chain(exempt -> when(!exempt, () -> update(transaction, before, factor)))));
    }

    private Uni<Job> update(Sql transaction, Repository before, int factor) {
        NewRepository values = new NewRepository(before.name(), null, factor);
        return catalog.update(transaction, before.id(), values, before.keepAroundMode())
                .chain(() -> jobs.enqueue(transaction, ReplicaJobs.assignment(before.id()), Duration.ZERO));
    }

    private Uni<Void> reportProgress(Job job) {
        return changes.progress(database, job).chain(progress -> jobs.reportProgress(database, job, progress));
    }
}
