package dev.holdfast.feature.housekeeping;

import static dev.holdfast.platform.async.Unis.when;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.repack.PackCensus;
import dev.holdfast.disk.repack.Repack;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.CircuitState;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The job by which a node keeps one replica quick between housekeeping runs. It comes in two forms. The plain form merges small packs,
 * and rebuilds damaged bitmaps and commit graphs. The other form repacks. A repack can wait long for memory or disk space, so it is
 * queued separately, where it does not hold up the merges.
 */
@Singleton
class CompactionJob implements JobHandler {
    private static final String KIND = "compaction";
    private static final Map<String, Object> REPACK = Map.of("repack", true);
    /** A repack is costly, and more packs may be about to arrive, as when a history is pushed in parts. */
    private static final Duration REPACK_DELAY = Duration.ofSeconds(10);

    private final RateLimitedLog log = new RateLimitedLog(CompactionJob.class);
    private final Database database;
    private final Catalog catalog;
    private final PackResources resources;
    private final LocalReplicas localReplicas;
    private final ClusterStorage storages;
    private final JobQueue jobs;
    private final String self;
    private final Duration grace;

    CompactionJob(
            Database database,
            Catalog catalog,
            PackResources resources,
            LocalReplicas localReplicas,
            ClusterStorage storages,
            JobQueue jobs,
            Settings settings) {
        this.database = database;
        this.catalog = catalog;
        this.resources = resources;
        this.localReplicas = localReplicas;
        this.storages = storages;
        this.jobs = jobs;
        this.self = settings.node().name();
        this.grace = settings.upkeep().grace();
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public int concurrency() {
        return 2;
    }

    @Override
    public Uni<Void> run(Job job) {
        Function<ReplicaTarget, Uni<?>> work = job.arguments().equals(REPACK) ? this::repack : this::tidy;
        return catalog.placement(job.repositoryId())
                .chain(placement -> when(hasSoundReplica(placement), () -> work.apply(placement.target())));
    }

    private boolean hasSoundReplica(Placement placement) {
        return placement.nodes(own -> own.state() == ReplicaState.SOUND).contains(self);
    }

    /** The list of changed replicas can be taken only once, so it is left alone while this node's circuit is not closed. */
    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> lookAtChangedReplicas() {
        return when(
                storages.circuit(self) == CircuitState.CLOSED,
                () -> Loops.each(resources.takeChanged(), id -> log.survive("Counting packs", enqueueIfNeeded(id))));
    }

    private Uni<?> enqueueIfNeeded(RepositoryId id) {
        Supplier<Uni<?>> repack = () -> jobs.ensureQueued(database, new JobKey(KIND, id, self, REPACK), REPACK_DELAY);
        Supplier<Uni<?>> tidy = () -> jobs.ensureQueued(database, new JobKey(KIND, id, self), Duration.ZERO);
        return catalog.get(id)
                .chain(repository -> census(repository.target()))
                .call(census -> when(census.needsRepack(), repack))
                .call(census -> when(census.needsMerge() || census.damagedHistoryIndexes(), tidy))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithNull();
    }

    private Uni<PackCensus> census(ReplicaTarget target) {
        return storages.onOwnDisk(() -> localReplicas.call(target, PackCensus::of));
    }

    private Uni<?> tidy(ReplicaTarget target) {
        return storages.onOwnDisk(() ->
                localReplicas.transfer(target, replica -> replica.usage().whileRepacking(() -> tidyPacks(replica))));
    }

    private static boolean tidyPacks(OpenReplica replica) throws IOException {
        if (PackCensus.of(replica).needsMerge()) {
            Repack.merge(replica);
        }
        if (PackCensus.of(replica).damagedHistoryIndexes()) {
            Repack.rebuildHistoryIndexes(replica);
        }
        return true;
    }

    private Uni<?> repack(ReplicaTarget target) {
        return census(target)
                .chain(census -> when(census.needsRepack(), () -> {
                    RepackHandler.Prune prune = new RepackHandler.Prune(target, grace.toSeconds(), Instant.now());
                    return storages.run(self, prune, Repack.Outcome.class);
                }));
    }
}
