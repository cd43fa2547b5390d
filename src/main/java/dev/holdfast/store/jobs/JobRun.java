package dev.holdfast.store.jobs;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import java.util.UUID;

/** One run of a job, named by the token of its claim. A run may outlive its claim, as on a node that was frozen. */
public record JobRun(long jobId, UUID claim) {
    /** The failure of a run that finds its claim gone. */
    public static Problem lapsed() {
        return Cause.CONTENDED.because("This run of the job has lost its claim, and leaves the work to the next.");
    }
}
