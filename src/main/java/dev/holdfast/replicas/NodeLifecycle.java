package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Replicas;
import dev.holdfast.ids.IdGuard;
import dev.holdfast.jobs.JobRunner;
import dev.holdfast.nodes.Membership;
import dev.holdfast.storage.Disk;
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
    private final Replicas replicas;
    private final JobRunner runner;
    private final Recovery recovery;
    private final IdGuard ids;

    NodeLifecycle(
            Membership membership,
            Disk disk,
            Catalog catalog,
            Replicas replicas,
            JobRunner runner,
            Recovery recovery,
            IdGuard ids) {
        this.membership = membership;
        this.disk = disk;
        this.catalog = catalog;
        this.replicas = replicas;
        this.runner = runner;
        this.recovery = recovery;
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
                .call(() -> recovery.nodeBack(self))
                .await()
                .indefinitely();
    }
}
