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
 * Finds the replicas to converge and the repositories to reassign, and enqueues their jobs. Most such jobs are enqueued
 * by the transaction that makes them necessary; a pass finds what follows from nodes that come, go or drain.
 *
 * <p>A pass runs as soon as the {@link NodeRoster} changes, and otherwise the more seldom the longer
 * it takes, so that a large catalog costs the database little. Every node counts for its gauges, and one of them enqueues.
 */
@Singleton
class Reconciler {
    private static final int JOBS_PER_PASS = 5000;
    private static final Duration SHORTEST_REST = Duration.ofSeconds(5);
    private static final Duration LONGEST_REST = Duration.ofMinutes(1);
    private static final int REST_PER_WORK = 50;
    private static final Duration REVIVE_EVERY = Duration.ofHours(1);

    private final RateLimitedLog quiet = new RateLimitedLog(Reconciler.class);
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
            metrics.gauge(
                    "holdfast.replicas",
                    Tags.of("state", state),
                    this,
                    me -> me.counts.replicas().getOrDefault(state, 0L));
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
        // A dead job gets a new life when what killed it may have changed, and otherwise now and then.
        boolean revive = changed || start - reviveAt >= 0;
        return quiet.survive(
                "Reconciling",
                census.count(roster)
                        .invoke(latest -> counts = latest)
                        .chain(latest -> latest.unsettled() > 0 && roster.leads(self)
                                ? findWork(roster, revive)
                                : just(List.<JobKey>of()))
                        .invoke(() -> rest(start))
                        .call(work -> Loops.each(work, key -> jobs.enqueue(database, key, Duration.ZERO)))
                        .invoke(work -> finish(roster, revive, work.size())));
    }

    private Uni<List<JobKey>> findWork(NodeRoster roster, boolean revive) {
        return census.replication(roster, revive, JOBS_PER_PASS)
                .chain(replication -> census.assignment(roster, revive, JOBS_PER_PASS)
                        .map(assignment -> Stream.concat(replication.stream(), assignment.stream())
                                .toList()));
    }

    private void rest(long start) {
        long now = System.nanoTime();
        passes.record(Duration.ofNanos(now - start));
        dueAt = now
                + Math.max(SHORTEST_REST.toNanos(), Math.min(LONGEST_REST.toNanos(), REST_PER_WORK * (now - start)));
    }

    /** A pass that may have left work behind is followed by another at once. */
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
