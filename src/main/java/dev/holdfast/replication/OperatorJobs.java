package dev.holdfast.replication;

import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.jobs.JobRunner;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;

/** Starts the jobs that an operator requests for a repository, such as housekeeping and verification. */
@Singleton
public class OperatorJobs {
    private final Database database;
    private final Catalog catalog;
    private final JobQueue jobs;
    private final JobRunner runner;

    OperatorJobs(Database database, Catalog catalog, JobQueue jobs, JobRunner runner) {
        this.database = database;
        this.catalog = catalog;
        this.jobs = jobs;
        this.runner = runner;
    }

    /** Enqueues under the row lock, so a repository that is being deleted gets no new job. */
    public Uni<Job> start(JobKey job) {
        return database.transaction(transaction -> catalog.lock(transaction, job.repositoryId())
                        .chain(() -> jobs.enqueue(transaction, job, Duration.ZERO)))
                .invoke(runner::poll);
    }
}
