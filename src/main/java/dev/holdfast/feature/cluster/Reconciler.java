package dev.holdfast.feature.cluster;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.jobs.JobRunner;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The background task that finds replicas to converge and repositories to reassign, and enqueues their jobs. Most such jobs are enqueued by
 * the transaction that makes them necessary. A pass of the reconciler finds those that follow from nodes coming, going or draining.
 *
 * <p>A pass runs as soon as the {@link NodeRoster} changes. Otherwise the pause between passes grows with the time that a pass takes, so
 * that a large catalog costs the database little. Every node counts replicas for its gauges, but only one node enqueues.
 */
@Singleton
class Reconciler {
    private static final int JOBS_PER_PASS = 5000;
    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(5);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);
    private static final int PAUSE_PER_WORK = 50;
    private static final Duration REVIVE_EVERY = Duration.ofHours(1);

    private final RateLimitedLog log = new RateLimitedLog(Reconciler.class);
    private final Database database;
    private final ReplicaCensus census;
    private final RosterLoader rosters;
    private final JobQueue jobs;
    private final JobRunner runner;
    private final Timer passes;
    private final String self;
    private volatile ReplicaCensus.Counts counts = new ReplicaCensus.Counts(Map.of(), 0, 0, 0);
    private volatile @Nullable NodeRoster reconciled;
    private volatile long dueAt = System.nanoTime();
    private volatile long reviveAt = System.nanoTime();

    Reconciler(
            Database database,
            ReplicaCensus census,
            RosterLoader rosters,
            JobQueue jobs,
            JobRunner runner,
            Membership membership,
            MeterRegistry metrics) {
        this.database = database;
        this.census = census;
        this.rosters = rosters;
        this.jobs = jobs;
        this.runner = runner;
        this.passes = metrics.timer("holdfast.reconciler.pass");
        this.self = membership.self();
        for (String state : ReplicaCensus.Counts.STATES) {
            Tags tags = Tags.of("state", state);
            metrics.gauge(
                    "holdfast.replicas", tags, this, me -> me.counts.replicas().getOrDefault(state, 0L));
        }
        metrics.gauge("holdfast.repositories.short.of.replicas", this, me -> (double) me.counts.shortOfReplicas());
        metrics.gauge("holdfast.repositories.unavailable", this, me -> (double) me.counts.unavailable());
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> tick() {
        NodeRoster roster = rosters.recent();
        boolean changed = !roster.equals(reconciled);
        long start = System.nanoTime();
        if (!changed && start - dueAt < 0) {
            return done();
        }
        // A change of the roster may have removed the cause of dead jobs. Otherwise they are revived once an hour.
        boolean revive = changed || start - reviveAt >= 0;
        Uni<?> pass = census.count(roster)
                .invoke(latest -> counts = latest)
                .chain(latest -> latest.unsettled() > 0 && roster.leads(self)
                        ? findWork(roster, revive)
                        : just(List.<JobKey>of()))
                .invoke(() -> scheduleNextPass(start))
                .call(work -> Loops.each(work, key -> jobs.enqueue(database, key, Duration.ZERO)))
                .invoke(work -> finish(roster, revive, work.size()));
        return log.survive("Reconciling", pass);
    }

    private Uni<List<JobKey>> findWork(NodeRoster roster, boolean revive) {
        return census.replication(roster, revive, JOBS_PER_PASS)
                .chain(replication -> census.assignment(roster, revive, JOBS_PER_PASS)
                        .map(assignment -> Stream.concat(replication.stream(), assignment.stream())
                                .toList()));
    }

    private void scheduleNextPass(long start) {
        long now = System.nanoTime();
        passes.record(Duration.ofNanos(now - start));
        dueAt = now
                + Math.max(SHORTEST_PAUSE.toNanos(), Math.min(LONGEST_PAUSE.toNanos(), PAUSE_PER_WORK * (now - start)));
    }

    /** A pass that reached its limit may have left work behind, so the next tick runs another. */
    private void finish(NodeRoster roster, boolean revived, int enqueued) {
        reconciled = enqueued < JOBS_PER_PASS ? roster : null;
        if (revived) {
            reviveAt = System.nanoTime() + REVIVE_EVERY.toNanos();
        }
        if (enqueued > 0) {
            runner.poll();
        }
    }
}
