package dev.holdfast.replication;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.logging.RateLimitedLog;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.jobs.JobRunner;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Set;

/** Wakes the jobs that are waiting or dead because of a node or a replica, as soon as that node or replica is back. */
@Singleton
public class JobWaker {
    private static final Set<Cause> NODE_FAILURES =
            Set.of(Cause.UNAVAILABLE, Cause.TIMEOUT, Cause.RESOURCE_EXHAUSTED, Cause.CIRCUIT_OPEN);

    private final RateLimitedLog log = new RateLimitedLog(JobWaker.class);
    private final Database database;
    private final JobQueue jobs;
    private final JobRunner runner;

    JobWaker(Database database, JobQueue jobs, JobRunner runner) {
        this.database = database;
        this.jobs = jobs;
        this.runner = runner;
    }

    void onRecovered(@Observes ClusterStorage.Recovered recovered) {
        log.start("Waking jobs", nodeBack(recovered.node()));
    }

    public Uni<Void> nodeBack(String node) {
        return jobs.wake(database, NODE_FAILURES, null, node).invoke(runner::poll);
    }

    public Uni<Void> replicaMended(RepositoryId id) {
        return jobs.wake(database, Set.of(Cause.UNAVAILABLE, Cause.TIMEOUT, Cause.CORRUPT), id, null)
                .invoke(runner::poll);
    }
}
