package dev.holdfast.feature.keeparound;

import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobState;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An {@link Outcome} and, if the pin is unwritten, why and which job has it. */
public record PinOutcome(
        Outcome outcome, @Nullable Cause reason, @Nullable Long jobId) {
    static PinOutcome of(Outcome outcome) {
        return new PinOutcome(outcome, null, null);
    }

    static Map<Sha, PinOutcome> all(Collection<Sha> shas, PinOutcome fate) {
        return shas.stream().collect(Collectors.toMap(sha -> sha, sha -> fate));
    }

    static PinOutcome deferred(Cause reason, Job job) {
        return new PinOutcome(job.state() == JobState.DEAD ? Outcome.FAILED : Outcome.PENDING, reason, job.id());
    }
}
