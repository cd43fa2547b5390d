package dev.holdfast.upkeep;

import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.config.Settings;
import dev.holdfast.db.Database;
import dev.holdfast.db.Loops;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobHandler;
import dev.holdfast.jobs.JobKey;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.problem.QuietLog;
import dev.holdfast.replicas.Disks;
import dev.holdfast.storage.PackCensus;
import dev.holdfast.storage.PackResources;
import dev.holdfast.storage.Repack;
import dev.holdfast.storage.ReplicaState;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Storages;
import dev.holdfast.storage.Target;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/**
 * The jobs by which a node keeps one replica quick between housekeeping runs. One merges small packs, and rebuilds damaged bitmaps
 * and commit graphs. The other repacks: that can wait long for memory or disk space, and must not hold up the first.
 */
@Singleton
class Compaction implements JobHandler {
    private static final String KIND = "compaction";
    private static final Map<String, Object> REPACK = Map.of("repack", true);
    /** A repack is costly, and more may be about to arrive, as when a history is pushed in parts. */
    private static final Duration REPACK_DELAY = Duration.ofSeconds(10);

    private final QuietLog quiet = new QuietLog(Compaction.class);
    private final Database database;
    private final Catalog catalog;
    private final PackResources resources;
    private final Disks disks;
    private final Storages storages;
    private final Jobs jobs;
    private final String self;
    private final Duration grace;

    Compaction(
            Database database,
            Catalog catalog,
            PackResources resources,
            Disks disks,
            Storages storages,
            Jobs jobs,
            Settings settings) {
        this.database = database;
        this.catalog = catalog;
        this.resources = resources;
        this.disks = disks;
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
        return catalog.placement(new RepositoryId(job.repositoryId())).chain(placement -> {
            Target target = placement.target();
            if (placement
                    .on(self)
                    .filter(own -> own.state() == ReplicaState.SOUND)
                    .isEmpty()) {
                return Uni.createFrom().voidItem();
            }
            return (job.arguments().equals(REPACK) ? repack(target) : tidy(target)).replaceWithVoid();
        });
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> lookAtChangedReplicas() {
        return Loops.each(resources.takeChanged(), id -> quiet.survive("Counting packs", enqueueIfNeeded(id)));
    }

    private Uni<?> enqueueIfNeeded(RepositoryId id) {
        return catalog.get(id)
                .chain(repository -> census(repository.target()))
                .call(census -> census.needsRepack()
                        ? jobs.cover(database, new JobKey(KIND, id.value(), self, REPACK), REPACK_DELAY)
                        : Uni.createFrom().voidItem())
                .call(census -> census.needsMerge() || census.damagedHistoryIndexes()
                        ? jobs.cover(database, new JobKey(KIND, id.value(), self), Duration.ZERO)
                        : Uni.createFrom().voidItem())
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithNull();
    }

    private Uni<PackCensus> census(Target target) {
        return disks.call(target, PackCensus::of);
    }

    private Uni<?> tidy(Target target) {
        return disks.transfer(target, replica -> {
            if (PackCensus.of(replica).needsMerge()) {
                Repack.merge(replica);
            }
            if (PackCensus.of(replica).damagedHistoryIndexes()) {
                Repack.rebuildHistoryIndexes(replica);
            }
            return true;
        });
    }

    private Uni<?> repack(Target target) {
        return census(target)
                .chain(census -> census.needsRepack()
                        ? storages.run(
                                self, new Pruning.Prune(target, grace.toSeconds(), Instant.now()), Repack.Outcome.class)
                        : Uni.createFrom().voidItem());
    }
}
