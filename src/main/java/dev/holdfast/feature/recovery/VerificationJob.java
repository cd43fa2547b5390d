package dev.holdfast.feature.recovery;

import static dev.holdfast.platform.async.Unis.failIf;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.FanOut;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.OperatorJobs;
import dev.holdfast.replication.ReplicaFailures;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobHandler;
import dev.holdfast.store.jobs.JobKey;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/** The job that has every replica of a repository verified, by {@link VerifyHandler}. It is done when all replicas are sound. */
@Singleton
public class VerificationJob implements JobHandler {
    private static final String KIND = "verification";

    private final Catalog catalog;
    private final ClusterStorage storages;
    private final OperatorJobs operatorJobs;

    VerificationJob(Catalog catalog, ClusterStorage storages, OperatorJobs operatorJobs) {
        this.catalog = catalog;
        this.storages = storages;
        this.operatorJobs = operatorJobs;
    }

    Uni<Job> request(RepositoryId id) {
        return operatorJobs.start(new JobKey(KIND, id, null));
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
        RepositoryId id = job.repositoryId();
        return catalog.placement(id)
                .chain(placement -> FanOut.ask(
                                placement.nodes(replica -> true),
                                node -> storages.run(node, new VerifyHandler.Verify(id), Storage.Done.class))
                        .all())
                .chain(tally -> failIf(
                        !tally.failures().isEmpty() || tally.answers().isEmpty(),
                        () -> ReplicaFailures.mostTelling(id, tally.failures().values())));
    }
}
