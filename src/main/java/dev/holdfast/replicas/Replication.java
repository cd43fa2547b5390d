package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Placement;
import dev.holdfast.catalog.Replica;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobHandler;
import dev.holdfast.jobs.JobKey;
import dev.holdfast.nodes.Membership;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.storage.ReplicaState;
import dev.holdfast.storage.RepositoryId;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/** The job by which a node converges its replica of one repository, and repairs it if it is corrupt. */
@Singleton
public class Replication implements JobHandler {
    public static final String KIND = "replication";

    private final Catalog catalog;
    private final Converger converger;
    private final Repair repair;
    private final Membership membership;

    Replication(Catalog catalog, Converger converger, Repair repair, Membership membership) {
        this.catalog = catalog;
        this.converger = converger;
        this.repair = repair;
        this.membership = membership;
    }

    public static JobKey job(RepositoryId id, String node) {
        return new JobKey(KIND, id.value(), node);
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public int concurrency() {
        return 8;
    }

    @Override
    public Uni<Void> run(Job job) {
        RepositoryId id = new RepositoryId(job.repositoryId());
        return catalog.placement(id)
                .chain(placement -> placement
                        .on(membership.self())
                        .filter(Replica::assigned)
                        .map(own -> own.state() == ReplicaState.CORRUPT ? repair.verify(id) : converge(placement))
                        .orElse(Uni.createFrom().voidItem()));
    }

    private Uni<Void> converge(Placement placement) {
        return converger
                .reach(placement.target())
                .onFailure(Problem.is(ErrorCode.CORRUPT))
                .recoverWithUni(() -> repair.verify(placement.id()));
    }
}
