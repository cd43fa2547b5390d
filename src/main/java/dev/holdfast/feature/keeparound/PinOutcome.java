package dev.holdfast.feature.keeparound;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobState;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** What became of a request to pin one commit. An unwritten pin also has the reason, and the job that will write its ref. */
public record PinOutcome(
        Kind kind, @Nullable Cause reason, @Nullable Long jobId) {
    @Schema(name = "Outcome")
    public enum Kind {
        WRITTEN,
        ALREADY_KEPT,
        COMMIT_MISSING,
        REPOSITORY_MISSING,
        /** The commit is protected from pruning, and the job will write its ref. */
        PENDING,
        /** The commit is protected from pruning, but the job is dead. */
        FAILED;

        boolean unwritten() {
            return this == PENDING || this == FAILED;
        }

        @JsonValue
        public String label() {
            return EnumLabels.of(this);
        }
    }

    static PinOutcome of(Kind kind) {
        return new PinOutcome(kind, null, null);
    }

    static Map<Sha, PinOutcome> all(Collection<Sha> shas, PinOutcome outcome) {
        return shas.stream().collect(Collectors.toMap(sha -> sha, sha -> outcome));
    }

    static PinOutcome deferred(Cause reason, Job job) {
        return new PinOutcome(job.state() == JobState.DEAD ? Kind.FAILED : Kind.PENDING, reason, job.id());
    }
}
