package dev.holdfast.feature.activity;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.feature.activity.SamplesTable.DiskSpace;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.write.CommittedWrites;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.File;
import java.time.Duration;
import java.util.Optional;

/**
 * Stores a sample of this node every five seconds. The samples lie in PostgreSQL, so those of a node that has died can still be read. A
 * sample that cannot be stored leaves a gap.
 */
@Singleton
class ActivitySampler {
    private static final Duration DISK_DEADLINE = Duration.ofSeconds(2);

    private final RateLimitedLog quiet = new RateLimitedLog(ActivitySampler.class);
    private final Database database;
    private final SamplesTable samples;
    private final Membership membership;
    private final CommittedWrites committedWrites;
    private final Disk disk;
    private final DiskWorkers workers;

    private volatile long sampledAt = System.nanoTime();
    private volatile long writesBefore;

    ActivitySampler(
            Database database,
            SamplesTable samples,
            Membership membership,
            CommittedWrites committedWrites,
            Disk disk,
            DiskWorkers workers) {
        this.database = database;
        this.samples = samples;
        this.membership = membership;
        this.committedWrites = committedWrites;
        this.disk = disk;
        this.workers = workers;
    }

    @Scheduled(every = "5s", concurrentExecution = SKIP)
    Uni<Void> sample() {
        return quiet.survive("Storing a sample", diskSpace().chain(this::store));
    }

    private Uni<Void> store(Optional<DiskSpace> space) {
        long now = System.nanoTime();
        long writes = committedWrites.count();
        Duration period = Duration.ofNanos(now - sampledAt);
        long newWrites = writes - writesBefore;
        sampledAt = now;
        writesBefore = writes;
        return samples.add(database, membership.self(), period, newWrites, space);
    }

    /** Empty if the disk is gone, or does not answer. */
    private Uni<Optional<DiskSpace>> diskSpace() {
        return workers.call(this::measure)
                .ifNoItem()
                .after(DISK_DEADLINE)
                .fail()
                .map(Optional::of)
                .onFailure()
                .recoverWithItem(Optional.empty());
    }

    private DiskSpace measure() {
        disk.requirePresent();
        File root = disk.root().toFile();
        return new DiskSpace(root.getUsableSpace(), root.getTotalSpace());
    }
}
