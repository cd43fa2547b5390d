package dev.holdfast.store.jobs;

import static dev.holdfast.platform.async.Unis.just;

import io.smallrye.mutiny.Uni;

/** Runs the jobs of one kind. Handlers are found by CDI, and a node claims only the kinds that it has one for. */
public interface JobHandler {
    String kind();

    /** How many may run at once on one node. */
    int concurrency();

    /** Converges what the job names. A failure's {@link Cause} decides when it runs again; a deleted repository ends it. */
    Uni<Void> run(Job job);

    /** Whether a failure that uses an attempt may be followed by another run. */
    default Uni<Boolean> retries(Job job) {
        return just(true);
    }
}
