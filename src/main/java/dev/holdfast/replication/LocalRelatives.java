package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.replica.ObjectStore;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.disk.share.NetworkTurns;
import dev.holdfast.disk.share.Relatives;
import dev.holdfast.disk.share.Relinker;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.catalog.ForkNetwork;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.JobKey;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.commons.io.function.IOBiFunction;

/** Finds the relatives that have a replica on this node, and has a replica share its files with them. */
@Singleton
public class LocalRelatives {
    /** The kind of job by which a node checks the files of a fork network, and makes the identical ones one again. */
    public static final String SHARING_JOB = "sharing";

    /** The job's argument: the ID of the network's first repository. */
    public static final String NETWORK = "network_id";

    private static final int LOOKED_AT = 64;
    private static final int NEWEST_LOOKED_AT = 4;

    private final RateLimitedLog log = new RateLimitedLog(LocalRelatives.class);
    private final Database database;
    private final ForkNetwork network;
    private final JobQueue jobs;
    private final Disk disk;
    private final DiskWorkers workers;
    private final ReplicaCache replicas;
    private final NetworkTurns turns;
    private final String self;

    LocalRelatives(
            Database database,
            ForkNetwork network,
            JobQueue jobs,
            Disk disk,
            DiskWorkers workers,
            ReplicaCache replicas,
            NetworkTurns turns,
            Membership membership) {
        this.database = database;
        this.network = network;
        this.jobs = jobs;
        this.disk = disk;
        this.workers = workers;
        this.replicas = replicas;
        this.turns = turns;
        this.self = membership.self();
    }

    public Uni<Relatives> of(Repository repository) {
        return network.nearestOn(database, repository, self, LOOKED_AT).map(found -> {
            Predicate<Repository> upstream = other ->
                    other.id().equals(repository.forkedFrom()) || other.id().equals(repository.networkId());
            return new Relatives(
                    repository.networkId(), directories(found, upstream), directories(found, upstream.negate()));
        });
    }

    /** The relatives that a new fork looks at: its parent, and the network's newest members, whose refs were most like its own. */
    public Uni<Relatives> ofNewFork(Repository parent) {
        return network.newestOn(database, parent.networkId(), self, NEWEST_LOOKED_AT)
                .map(newest -> new Relatives(
                        parent.networkId(),
                        List.of(disk.directory(parent.replicaPath())),
                        directories(newest, any -> true)));
    }

    /** Runs the work in the replica's {@linkplain NetworkTurns turn}. */
    public <T> Uni<T> inTurn(
            NetworkTurns.Activity activity,
            ReplicaTarget replica,
            Relatives relatives,
            Function<Relatives, Uni<T>> work) {
        return turns.take(activity, disk.directory(replica.replicaPath()), relatives, work);
    }

    /** Replaces the replica's files by links to identical ones. Never fails, since a replica is as good with its own files. */
    public Uni<Void> relink(Repository repository) {
        return log.survive("Sharing files", withRelinker(repository, (relinker, store) -> {
            relinker.relink(store);
            return true;
        }));
    }

    /** Replaces the replica's damaged files by relatives' intact ones, and tells whether there were any. Never fails. */
    public Uni<Boolean> repair(Repository repository) {
        String duty = "Repairing from relatives";
        return withRelinker(repository, Relinker::repair).onFailure().recoverWithItem(failure -> {
            log.warn(
                    duty,
                    () -> duty + " failed for repository " + repository.id() + ": "
                            + Problem.of(failure).detail());
            return false;
        });
    }

    /**
     * Enqueues the check of the whole network on this node, if the repository has relatives here. The job belongs to no repository, so
     * that reports from many members come to one job, and no delete ends it.
     */
    public Uni<Void> checkNetwork(Sql sql, Repository repository) {
        JobKey job = new JobKey(
                SHARING_JOB,
                JobKey.NO_REPOSITORY,
                self,
                Map.of(NETWORK, repository.networkId().value()));
        return network.relativesOn(sql, repository, self, 0, 1)
                .chain(found -> when(!found.isEmpty(), () -> jobs.enqueue(sql, job, Duration.ZERO)));
    }

    private Uni<Boolean> withRelinker(Repository repository, IOBiFunction<Relinker, ObjectStore, Boolean> work) {
        Function<Relatives, Uni<Boolean>> relink = latest -> workers.transfer(() -> replicas.use(
                repository.target(), replica -> work.apply(new Relinker(latest.all()), replica.objects())));
        return of(repository)
                .chain(relatives -> relatives.isEmpty()
                        ? just(false)
                        : inTurn(NetworkTurns.Activity.RELINKING, repository.target(), relatives, relink));
    }

    private List<Path> directories(List<Repository> repositories, Predicate<Repository> which) {
        return repositories.stream()
                .filter(which)
                .map(repository -> disk.directory(repository.replicaPath()))
                .toList();
    }
}
