package dev.holdfast.app.startup;

import static dev.holdfast.platform.async.Unis.block;

import dev.holdfast.disk.Disk;
import dev.holdfast.feature.recovery.ids.IdGuard;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.replication.JobWaker;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.jobs.JobRunner;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.scheduler.Scheduler;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.function.Function;

/**
 * The steps that make this node a member of the cluster. They run at start, on the main thread:
 *
 * <ol>
 *   <li>Start the {@link IdGuard}, so that no ID is issued twice.
 *   <li>Register the node with its disk. If the disk is new, record that the node's replicas are lost.
 *   <li>Start the scheduled tasks and the job runner, and wake the jobs that waited for this node.
 * </ol>
 */
@Singleton
class NodeLifecycle {

    private final Membership membership;
    private final Disk disk;
    private final Catalog catalog;
    private final ReplicasTable replicas;
    private final JobRunner runner;
    private final JobWaker jobWaker;
    private final IdGuard ids;

    NodeLifecycle(
            Membership membership,
            Disk disk,
            Catalog catalog,
            ReplicasTable replicas,
            JobRunner runner,
            JobWaker jobWaker,
            IdGuard ids) {
        this.membership = membership;
        this.disk = disk;
        this.catalog = catalog;
        this.replicas = replicas;
        this.runner = runner;
        this.jobWaker = jobWaker;
        this.ids = ids;
    }

    void start(@Observes @Priority(10) StartupEvent event, Scheduler scheduler) {
        String self = membership.self();
        block(ids.start());
        // Raising the fences restarts the writes in flight, which may count on a replica that the old disk held.
        Function<Sql, Uni<Void>> onNewDisk = transaction ->
                catalog.raiseFencesOf(transaction, self).call(() -> replicas.lostWithDisk(transaction, self));
        block(membership
                .join(disk.identity(), onNewDisk)
                .invoke(() -> scheduler.resume())
                .call(runner::start)
                .call(() -> jobWaker.nodeBack(self)));
    }
}
