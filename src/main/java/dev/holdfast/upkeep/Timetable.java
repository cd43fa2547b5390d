package dev.holdfast.upkeep;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.db.Database;
import dev.holdfast.db.Loops;
import dev.holdfast.jobs.JobBoard;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.problem.QuietLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;

/** What is due by the clock: housekeeping for repositories that were written a day ago, and the trimming of finished jobs. */
@Singleton
class Timetable {
    private static final int PER_PASS = 100;

    private final QuietLog quiet = new QuietLog(Timetable.class);
    private final Database database;
    private final Catalog catalog;
    private final Jobs jobs;
    private final JobBoard board;

    Timetable(Database database, Catalog catalog, Jobs jobs, JobBoard board) {
        this.database = database;
        this.catalog = catalog;
        this.jobs = jobs;
        this.board = board;
    }

    @Scheduled(every = "5s", concurrentExecution = SKIP)
    Uni<Void> pass() {
        Uni<Void> due = database.transaction(transaction -> catalog.takeDueForHousekeeping(transaction, PER_PASS)
                .chain(ids ->
                        Loops.each(ids, id -> jobs.enqueue(transaction, Housekeeping.job(id, null), Duration.ZERO))));
        return quiet.survive("Scheduling housekeeping", due.call(board::trim));
    }
}
