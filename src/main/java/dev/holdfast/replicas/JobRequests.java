package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.db.Database;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobKey;
import dev.holdfast.jobs.JobRunner;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.storage.RepositoryId;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;

/** Starts the jobs that an operator asks to have run on a repository's replicas. */
@Singleton
public class JobRequests {
    private final Database database;
    private final Catalog catalog;
    private final Jobs jobs;
    private final JobRunner runner;

    JobRequests(Database database, Catalog catalog, Jobs jobs, JobRunner runner) {
        this.database = database;
        this.catalog = catalog;
        this.jobs = jobs;
        this.runner = runner;
    }

    /** Enqueues under the row lock, so a repository that is being deleted gets no new job. */
    public Uni<Job> start(JobKey job) {
        return database.transaction(transaction -> catalog.lock(transaction, new RepositoryId(job.repositoryId()))
                        .chain(() -> jobs.enqueue(transaction, job, Duration.ZERO)))
                .invoke(runner::poll);
    }
}
