package dev.holdfast.cluster;

import dev.holdfast.catalog.Catalog;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobHandler;
import dev.holdfast.jobs.JobKey;
import dev.holdfast.replicas.Failures;
import dev.holdfast.replicas.Gathering;
import dev.holdfast.replicas.JobRequests;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Storages;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/** The job that has every replica of a repository {@linkplain Repair#verify verified}. It is done when all are sound. */
@Singleton
class Verification implements JobHandler {
    private static final String KIND = "verification";

    private final Catalog catalog;
    private final Storages storages;
    private final JobRequests requests;

    Verification(Catalog catalog, Storages storages, JobRequests requests) {
        this.catalog = catalog;
        this.storages = storages;
        this.requests = requests;
    }

    Uni<Job> request(RepositoryId id) {
        return requests.start(new JobKey(KIND, id.value(), null));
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
        RepositoryId id = new RepositoryId(job.repositoryId());
        return catalog.placement(id)
                .chain(placement -> Gathering.ask(
                                placement.nodes(replica -> true),
                                node -> storages.run(node, new Verifying.Verify(id), Storage.Done.class))
                        .all())
                .chain(tally -> tally.failures().isEmpty() && !tally.answers().isEmpty()
                        ? Uni.createFrom().voidItem()
                        : Failures.mostTelling(id, tally.failures().values()).uni());
    }
}
