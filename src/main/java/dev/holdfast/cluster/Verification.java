package dev.holdfast.cluster;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.db.Database;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobHandler;
import dev.holdfast.jobs.JobKey;
import dev.holdfast.jobs.JobRunner;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.replicas.Failures;
import dev.holdfast.replicas.Gathering;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Storages;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;

/** The job that has every replica of a repository {@linkplain Repair#verify verified}. It is done when all are sound. */
@Singleton
class Verification implements JobHandler {
    private static final String KIND = "verification";

    private final Database database;
    private final Catalog catalog;
    private final Storages storages;
    private final Jobs jobs;
    private final JobRunner runner;

    Verification(Database database, Catalog catalog, Storages storages, Jobs jobs, JobRunner runner) {
        this.database = database;
        this.catalog = catalog;
        this.storages = storages;
        this.jobs = jobs;
        this.runner = runner;
    }

    Uni<Job> request(RepositoryId id) {
        return database.transaction(transaction -> catalog.lock(transaction, id)
                        .chain(() -> jobs.enqueue(transaction, new JobKey(KIND, id.value(), null), Duration.ZERO)))
                .invoke(runner::poll);
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public int concurrency() {
        return 2;
    }

    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = new RepositoryId(job.repositoryId());
        return catalog.placement(id)
                .chain(placement -> Gathering.ask(
                                placement.nodes(replica -> true),
                                node -> storages.run(node, new Verifying.Verify(id), Storage.Done.class))
                        .all())
                .chain(tally -> tally.failures().isEmpty() && !tally.answers().isEmpty()
                        ? Uni.createFrom().voidItem()
                        : Failures.mostTelling(id, tally.failures().values()).uni());
    }
}
