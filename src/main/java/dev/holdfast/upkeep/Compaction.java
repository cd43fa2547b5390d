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
import dev.holdfast.storage.Quarantine;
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

/** The job by which a node keeps one replica quick between housekeeping runs: it merges small packs, or repacks with bitmaps. */
@Singleton
class Compaction implements JobHandler {
    private static final String KIND = "compaction";
    /** A repack is costly, and more may be about to arrive, as when a history is pushed in parts. */
    private static final Duration REPACK_DELAY = Duration.ofSeconds(10);

    private final QuietLog quiet = new QuietLog(Compaction.class);
    private final Database database;
    private final Catalog catalog;
    private final Quarantine quarantine;
    private final Disks disks;
    private final Storages storages;
    private final Jobs jobs;
    private final String self;
    private final Duration grace;

    Compaction(
            Database database,
            Catalog catalog,
            Quarantine quarantine,
            Disks disks,
            Storages storages,
            Jobs jobs,
            Settings settings) {
        this.database = database;
        this.catalog = catalog;
        this.quarantine = quarantine;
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
            return need(target).chain(need -> compact(target, need)).replaceWithVoid();
        });
    }

    @Scheduled(every = "1s", concurrentExecution = SKIP)
    Uni<Void> lookAtGrownReplicas() {
        return Loops.each(quarantine.takeGrown(), id -> quiet.survive("Counting packs", enqueueIfNeeded(id)));
    }

    private Uni<?> enqueueIfNeeded(RepositoryId id) {
        return catalog.get(id)
                .chain(repository -> need(repository.target()))
                .chain(need -> need == PackCensus.Need.NOTHING
                        ? Uni.createFrom().voidItem()
                        : jobs.cover(
                                database,
                                new JobKey(KIND, id.value(), self),
                                need == PackCensus.Need.REPACK ? REPACK_DELAY : Duration.ZERO))
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .recoverWithNull();
    }

    private Uni<PackCensus.Need> need(Target target) {
        return disks.call(target, replica -> PackCensus.of(replica).need());
    }

    private Uni<?> compact(Target target, PackCensus.Need need) {
        return switch (need) {
            case NOTHING -> Uni.createFrom().voidItem();
            case MERGE ->
                disks.transfer(target, replica -> {
                    Repack.merge(replica);
                    return true;
                });
            case REPACK ->
                storages.run(self, new Pruning.Prune(target, grace.toSeconds(), Instant.now()), Repack.Outcome.class);
        };
    }
}
