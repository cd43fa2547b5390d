package dev.holdfast.store.jobs;

import static dev.holdfast.platform.async.Unis.just;

import io.smallrye.mutiny.Uni;

/** The code that runs one kind of job. Handlers are found by CDI, and a node claims only the kinds that it has a handler for. */
public interface JobHandler {
    String kind();

    /** How many jobs of this kind may run at once on one node. */
    int concurrency();

    /**
     * Does the work. A failure's {@link Cause} decides when the job runs again, and {@code REFUSED} kills it at once. If the repository was
     * deleted, the job is done.
     */
    Uni<Void> run(Job job);

    /** Whether the job may be retried. If not, it dies at the first failure that uses an attempt. */
    default Uni<Boolean> retries(Job job) {
        return just(true);
    }
}
