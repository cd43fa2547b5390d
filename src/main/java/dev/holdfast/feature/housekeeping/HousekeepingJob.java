package dev.holdfast.feature.housekeeping;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.repack.Repack;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.refs.GenerationsTable;
import dev.holdfast.store.refs.RefLog;
import dev.holdfast.store.refs.UploadsTable;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The job that repacks and prunes every replica of a repository, and then trims the ref log. It is done only when every replica has
 * been repacked.
 */
@Singleton
class HousekeepingJob implements JobHandler {
    private static final String KIND = "housekeeping";
    private static final String GRACE = "grace_seconds";

    private final Database database;
    private final Catalog catalog;
    private final RefLog log;
    private final UploadsTable uploads;
    private final GenerationsTable generations;
    private final ClusterStorage storages;
    private final JobQueue jobs;
    private final Settings.Upkeep settings;

    HousekeepingJob(
            Database database,
            Catalog catalog,
            RefLog log,
            UploadsTable uploads,
            GenerationsTable generations,
            ClusterStorage storages,
            JobQueue jobs,
            Settings settings) {
        this.database = database;
        this.catalog = catalog;
        this.log = log;
        this.uploads = uploads;
        this.generations = generations;
        this.storages = storages;
        this.jobs = jobs;
        this.settings = settings.upkeep();
    }

    static JobKey job(RepositoryId id, @Nullable Long graceSeconds) {
        return new JobKey(KIND, id, null, graceSeconds == null ? Map.of() : Map.of(GRACE, graceSeconds));
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public int concurrency() {
        return 2;
    }

    /** Every replica must answer before any repacks. Otherwise, while one replica is away, each retry would repack all the others. */
    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = job.repositoryId();
        return catalog.placement(id)
                .chain(placement -> requireAllReady(placement)
                        .chain(() -> jobs.enqueuedAt(database, job))
                        .map(requestedAt -> new RepackHandler.Prune(placement.target(), graceSeconds(job), requestedAt))
                        .chain(prune ->
                                onEveryReplica(placement, node -> storages.run(node, prune, Repack.Outcome.class)))
                        .call(() -> requireNoNewReplica(placement))
                        .chain(outcomes -> trim(id, outcomes.stream().anyMatch(outcome -> outcome.unreachable() > 0))));
    }

    private long graceSeconds(Job job) {
        return job.arguments().get(GRACE) instanceof Number seconds
                ? seconds.longValue()
                : settings.grace().toSeconds();
    }

    private Uni<?> requireAllReady(Placement placement) {
        return onEveryReplica(placement, node -> storages.of(node).call(new FreshReplicas.Ready(placement.target())));
    }

    private static <T> Uni<Collection<T>> onEveryReplica(Placement placement, Function<String, Uni<T>> call) {
        return ReplicaFailures.requireAll(placement.id(), placement.nodes(HousekeepingJob::isOurs), call);
    }

    /** A replica that is ahead, and that Holdfast never copied to its node, is somebody else's directory. */
    private static boolean isOurs(Replica replica) {
        return replica.seeded() || replica.state() != ReplicaState.AHEAD;
    }

    /** A replica that was copied meanwhile may hold what the others have pruned. */
    private Uni<?> requireNoNewReplica(Placement before) {
        return catalog.placement(before.id()).invoke(after -> {
            if (!before.nodes(Replica::seeded).containsAll(after.nodes(HousekeepingJob::isOurs))) {
                throw Cause.CONTENDED.because("A replica was added during housekeeping, which therefore runs again.");
            }
        });
    }

    /**
     * Trims the ref log, and schedules another run if log entries or unreachable objects remain. They expire later, and must go then
     * even if the repository is never written again.
     */
    private Uni<Void> trim(RepositoryId id, boolean objectsRemain) {
        Duration nextRun = Collections.max(List.of(settings.grace(), Duration.ofHours(1)));
        return database.transaction(transaction -> catalog.lock(transaction, id)
                .chain(() -> log.trim(transaction, id, settings.history()))
                .chain(logRemains -> uploads.trim(transaction, id, settings.history())
                        .map(uploadsRemain -> logRemains || uploadsRemain))
                .call(entriesRemain ->
                        when(entriesRemain || objectsRemain, () -> catalog.housekeepWithin(transaction, id, nextRun)))
                .chain(() -> catalog.placement(transaction, id))
                .chain(placement -> generations.forgetBefore(transaction, id, oldestNeededGeneration(placement))));
    }

    /**
     * The oldest generation that must stay on record. To tell a replica that is ahead of a restored database from one that is merely
     * behind, Holdfast needs every generation since the one that the replica last reported.
     */
    private static long oldestNeededGeneration(Placement placement) {
        return placement.replicas().stream()
                .mapToLong(Replica::generation)
                .reduce(placement.repository().logFloor(), Math::min);
    }
}
