package dev.holdfast.feature.sizes;

import static dev.holdfast.platform.async.Unis.when;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.feature.sizes.StoredSizes.Recorded;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.CircuitState;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.File;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The scheduled duty that tells the catalog how large this node's replicas are. It measures those whose packs have changed, those that
 * the catalog has no size for, and those that the disk crawler has passed. The last make up for what a crash has forgotten.
 *
 * <p>A replica whose size was stored is looked at again in the next pass, until nothing is left to store. A row may have been skipped as
 * locked, or another node may have set the repository's size at the same moment.
 */
@Singleton
class SizeReporter {
    private static final int BATCH = 500;

    private final RateLimitedLog log = new RateLimitedLog(SizeReporter.class);
    private final Database database;
    private final StoredSizes sizes;
    private final PackResources resources;
    private final ClusterStorage storages;
    private final DiskWorkers workers;
    private final Disk disk;
    private final String self;

    SizeReporter(
            Database database,
            StoredSizes sizes,
            PackResources resources,
            ClusterStorage storages,
            DiskWorkers workers,
            Disk disk,
            Membership membership) {
        this.database = database;
        this.sizes = sizes;
        this.resources = resources;
        this.storages = storages;
        this.workers = workers;
        this.disk = disk;
        this.self = membership.self();
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> reportSizes() {
        return when(storages.circuit(self) == CircuitState.CLOSED, () -> log.survive("Reporting sizes", reportAll()));
    }

    private Uni<Void> reportAll() {
        return sizes.unmeasured(database, self, BATCH)
                .invoke(unmeasured -> unmeasured.forEach(resources::noteToMeasure))
                .map(noted -> resources.takeToMeasure())
                .chain(ids -> Loops.each(Loops.chunks(ids, BATCH), this::report)
                        .onFailure()
                        .invoke(() -> ids.forEach(resources::noteToMeasure)));
    }

    private Uni<Void> report(List<RepositoryId> ids) {
        return sizes.on(database, self, ids)
                .chain(recorded -> storages.onOwnDisk(() -> workers.call(() -> corrections(recorded))))
                .invoke(corrections -> corrections.keySet().forEach(resources::noteToMeasure))
                .chain(corrections -> when(!corrections.isEmpty(), () -> sizes.store(database, self, corrections)));
    }

    /** The true sizes of the replicas about which, or about whose repository, the catalog is wrong. */
    private Map<RepositoryId, Long> corrections(List<Recorded> replicas) {
        Map<RepositoryId, Long> corrections = new HashMap<>();
        for (Recorded replica : replicas) {
            long bytes = packBytes(replica.replicaPath());
            if (!Objects.equals(replica.bytes(), bytes) || !replica.repositoryAgrees()) {
                corrections.put(replica.id(), bytes);
            }
        }
        disk.requirePresent();
        return corrections;
    }

    /** Does not open the replica, which would push a busy one out of the cache. What is gone or cannot be read counts as empty. */
    private long packBytes(String replicaPath) {
        File[] packs = disk.directory(replicaPath)
                .resolve("objects/pack")
                .toFile()
                .listFiles((directory, name) -> name.endsWith(PackFiles.PACK));
        return packs == null ? 0 : Stream.of(packs).mapToLong(File::length).sum();
    }
}
