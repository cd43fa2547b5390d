package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Replicas;
import dev.holdfast.config.BadSetting;
import dev.holdfast.jobs.JobRunner;
import dev.holdfast.nodes.Membership;
import dev.holdfast.problem.QuietLog;
import dev.holdfast.storage.Disk;
import dev.holdfast.storage.OpenReplicas;
import io.quarkus.runtime.PreventFurtherStepsException;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;

/** Joins the cluster with this node's disk at start, and leaves it at the end. Both run on the main thread. */
@Singleton
class NodeLifecycle {
    private static final int EXIT_BAD_SETTING = 2;
    private static final Duration GOODBYE = Duration.ofSeconds(5);

    private final QuietLog quiet = new QuietLog(NodeLifecycle.class);
    private final Membership membership;
    private final Disk disk;
    private final Catalog catalog;
    private final Replicas replicas;
    private final OpenReplicas open;
    private final JobRunner runner;
    private final Recovery recovery;
    private volatile boolean joined;

    NodeLifecycle(
            Membership membership,
            Disk disk,
            Catalog catalog,
            Replicas replicas,
            OpenReplicas open,
            JobRunner runner,
            Recovery recovery) {
        this.membership = membership;
        this.disk = disk;
        this.catalog = catalog;
        this.replicas = replicas;
        this.open = open;
        this.runner = runner;
        this.recovery = recovery;
    }

    void start(@Observes @Priority(10) StartupEvent event) {
        String self = membership.self();
        membership
                .join(
                        disk.identity(),
                        transaction -> catalog.raiseFencesOf(transaction, self)
                                .call(() -> replicas.lostWithDisk(transaction, self)))
                .onFailure(BadSetting.class)
                .transform(bad -> new PreventFurtherStepsException(
                        "Holdfast cannot start: " + bad.getMessage(), EXIT_BAD_SETTING))
                .invoke(() -> joined = true)
                .call(runner::start)
                .call(() -> recovery.nodeBack(self))
                .await()
                .indefinitely();
    }

    void stop(@Observes ShutdownEvent event) {
        if (joined) {
            quiet.survive("Leaving", membership.leave().call(runner::stop))
                    .ifNoItem()
                    .after(GOODBYE)
                    .recoverWithItem((Void) null)
                    .await()
                    .indefinitely();
            open.closeAll();
        }
    }
}
