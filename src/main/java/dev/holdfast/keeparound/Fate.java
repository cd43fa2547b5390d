package dev.holdfast.keeparound;

import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobState;
import dev.holdfast.problem.Cause;
import dev.holdfast.storage.Sha;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An {@link Outcome} and, if the pin is unwritten, why and which job has it. */
public record Fate(
        Outcome outcome, @Nullable Cause reason, @Nullable Long jobId) {
    static Fate of(Outcome outcome) {
        return new Fate(outcome, null, null);
    }

    static Map<Sha, Fate> all(Collection<Sha> shas, Fate fate) {
        return shas.stream().collect(Collectors.toMap(sha -> sha, sha -> fate));
    }

    static Fate deferred(Cause reason, Job job) {
        return new Fate(job.state() == JobState.DEAD ? Outcome.FAILED : Outcome.PENDING, reason, job.id());
    }
}
