package dev.holdfast.app.startup;

import dev.holdfast.disk.Disk;
import dev.holdfast.feature.recovery.ids.IdGuard;
import dev.holdfast.peer.Membership;
import dev.holdfast.replication.JobWaker;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.ReplicasTable;
import dev.holdfast.store.jobs.JobRunner;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.scheduler.Scheduler;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;

/** Joins the cluster with this node's disk at start, on the main thread. */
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
        ids.start().await().indefinitely();
        membership
                .join(
                        disk.identity(),
                        transaction -> catalog.raiseFencesOf(transaction, self)
                                .call(() -> replicas.lostWithDisk(transaction, self)))
                .invoke(() -> scheduler.resume())
                .call(runner::start)
                .call(() -> jobWaker.nodeBack(self))
                .await()
                .indefinitely();
    }
}
