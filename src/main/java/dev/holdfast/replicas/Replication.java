package dev.holdfast.replicas;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Placement;
import dev.holdfast.db.Database;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobHandler;
import dev.holdfast.jobs.JobKey;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.nodes.Membership;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.storage.ReplicaState;
import dev.holdfast.storage.RepositoryId;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;

/** The job by which a node converges its replica of one repository, and repairs it if it is corrupt. */
@Singleton
public class Replication implements JobHandler {
    public static final String KIND = "replication";

    /** The kind of job that decides which nodes have a repository's replicas. */
    public static final String ASSIGNMENT = "assignment";

    private final Database database;
    private final Jobs jobs;
    private final Catalog catalog;
    private final Converger converger;
    private final Repair repair;
    private final Membership membership;

    Replication(
            Database database, Jobs jobs, Catalog catalog, Converger converger, Repair repair, Membership membership) {
        this.database = database;
        this.jobs = jobs;
        this.catalog = catalog;
        this.converger = converger;
        this.repair = repair;
        this.membership = membership;
    }

    public static JobKey job(RepositoryId id, String node) {
        return new JobKey(KIND, id.value(), node);
    }

    public static JobKey assignmentJob(RepositoryId id) {
        return new JobKey(ASSIGNMENT, id.value(), null);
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
                        .map(own -> own.state() == ReplicaState.CORRUPT ? repair.verify(id) : converge(placement))
                        .orElse(Uni.createFrom().voidItem())
                        .call(() -> releaseSurplus(placement)));
    }

    /** A surplus replica may have been waiting for this one to be current. */
    private Uni<?> releaseSurplus(Placement placement) {
        return placement.replicas().size() > placement.repository().replicationFactor()
                ? jobs.cover(database, assignmentJob(placement.id()), Duration.ZERO)
                : Uni.createFrom().voidItem();
    }

    private Uni<Void> converge(Placement placement) {
        return converger
                .reach(placement.target())
                .onFailure(Problem.is(ErrorCode.CORRUPT))
                .recoverWithUni(() -> repair.verify(placement.id()));
    }
}
