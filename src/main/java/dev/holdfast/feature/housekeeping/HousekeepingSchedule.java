package dev.holdfast.feature.housekeeping;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.jobs.JobBoard;
import dev.holdfast.store.jobs.JobQueue;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;

/** The scheduled duty that queues housekeeping for repositories that were written a day ago. It also trims finished jobs. */
@Singleton
class HousekeepingSchedule {
    private static final int PER_PASS = 100;

    private final RateLimitedLog log = new RateLimitedLog(HousekeepingSchedule.class);
    private final Database database;
    private final Catalog catalog;
    private final JobQueue jobs;
    private final JobBoard board;

    HousekeepingSchedule(Database database, Catalog catalog, JobQueue jobs, JobBoard board) {
        this.database = database;
        this.catalog = catalog;
        this.jobs = jobs;
        this.board = board;
    }

    @Scheduled(every = "5s", concurrentExecution = SKIP)
    Uni<Void> enqueueDue() {
        Uni<Void> due = database.transaction(transaction -> catalog.takeDueForHousekeeping(transaction, PER_PASS)
                .chain(ids -> Loops.each(
                        ids, id -> jobs.enqueue(transaction, HousekeepingJob.job(id, null), Duration.ZERO))));
        return log.survive("Scheduling housekeeping", due.call(board::trim));
    }
}
