package dev.holdfast.replication.repair;

import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.Converger;
import dev.holdfast.replication.ReplicaJobs;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;

/** The job by which a node converges its replica of one repository, and repairs the replica if it is corrupt. */
@Singleton
class ReplicationJob implements JobHandler {
    private final Database database;
    private final JobQueue jobs;
    private final Catalog catalog;
    private final Converger converger;
    private final ReplicaRepair repair;
    private final ClusterStorage storages;
    private final Membership membership;

    ReplicationJob(
            Database database,
            JobQueue jobs,
            Catalog catalog,
            Converger converger,
            ReplicaRepair repair,
            ClusterStorage storages,
            Membership membership) {
        this.database = database;
        this.jobs = jobs;
        this.catalog = catalog;
        this.converger = converger;
        this.repair = repair;
        this.storages = storages;
        this.membership = membership;
    }

    @Override
    public String kind() {
        return ReplicaJobs.REPLICATION;
    }

    @Override
    public int concurrency() {
        return 8;
    }

    @Override
    public Uni<Void> run(Job job) {
        return catalog.placement(job.repositoryId())
                .call(placement -> whenPresent(
                        placement.on(membership.self()),
                        own -> storages.onOwnDisk(() -> repairOrConverge(placement, own))))
                .chain(this::releaseSurplus);
    }

    /** The removal of a surplus replica may have been waiting for this replica to become current. */
    private Uni<Void> releaseSurplus(Placement placement) {
        boolean surplus = placement.replicas().size() > placement.repository().replicationFactor();
        return when(surplus, () -> jobs.ensureQueued(database, ReplicaJobs.assignment(placement.id()), Duration.ZERO));
    }

    private Uni<Void> repairOrConverge(Placement placement, Replica own) {
        if (own.state() == ReplicaState.CORRUPT) {
            return repair.verify(placement.id());
        }
        return converger
                .reach(placement.target())
                .onFailure(Problem.is(ErrorCode.CORRUPT))
                .recoverWithUni(() -> repair.verify(placement.id()));
    }
}
