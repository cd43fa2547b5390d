package dev.holdfast.replicas;

import dev.holdfast.db.Database;
import dev.holdfast.jobs.JobRunner;
import dev.holdfast.jobs.Jobs;
import dev.holdfast.problem.Cause;
import dev.holdfast.problem.QuietLog;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Storages;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Set;

/** When a storage or a replica is back, runs at once the jobs that waited or died on it. */
@Singleton
class Recovery {
    private static final Set<Cause> OF_A_NODE =
            Set.of(Cause.UNAVAILABLE, Cause.TIMEOUT, Cause.RESOURCE_EXHAUSTED, Cause.CIRCUIT_OPEN);

    private final QuietLog quiet = new QuietLog(Recovery.class);
    private final Database database;
    private final Jobs jobs;
    private final JobRunner runner;

    Recovery(Database database, Jobs jobs, JobRunner runner) {
        this.database = database;
        this.jobs = jobs;
        this.runner = runner;
    }

    void onRecovered(@Observes Storages.Recovered recovered) {
        quiet.start("Waking jobs", nodeBack(recovered.node()));
    }

    Uni<Void> nodeBack(String node) {
        return jobs.wake(database, OF_A_NODE, null, node).invoke(runner::poll);
    }

    Uni<Void> replicaMended(RepositoryId id) {
        return jobs.wake(database, Set.of(Cause.UNAVAILABLE, Cause.TIMEOUT, Cause.CORRUPT), id.value(), null)
                .invoke(runner::poll);
    }
}
