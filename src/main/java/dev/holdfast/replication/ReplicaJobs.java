package dev.holdfast.replication;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.jobs.JobKey;

/** The keys of the two jobs that keep a repository replicated, for the code that queues them. */
public final class ReplicaJobs {
    /** The kind of job by which one node converges or repairs its replica. */
    public static final String REPLICATION = "replication";

    /** The kind of job that decides which nodes have a repository's replicas. */
    public static final String ASSIGNMENT = "assignment";

    private ReplicaJobs() {}

    public static JobKey replication(RepositoryId id, String node) {
        return new JobKey(REPLICATION, id, node);
    }

    public static JobKey assignment(RepositoryId id) {
        return new JobKey(ASSIGNMENT, id, null);
    }
}
