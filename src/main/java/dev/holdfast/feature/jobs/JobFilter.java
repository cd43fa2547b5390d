package dev.holdfast.feature.jobs;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.jobs.JobBoard;
import dev.holdfast.store.jobs.JobState;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The jobs that a request selects, in its query or its body. A null field matches everything. */
public record JobFilter(
        @Nullable String state,
        @Nullable String kind,
        @Nullable String reason,
        @Nullable Long repositoryId) {

    /** Combines the query with the body. A field that is given in both must be the same. */
    JobFilter and(JobFilter body) {
        return new JobFilter(
                either("state", state, body.state),
                either("kind", kind, body.kind),
                either("reason", reason, body.reason),
                either("repository_id", repositoryId, body.repositoryId));
    }

    JobBoard.Filter check() {
        return new JobBoard.Filter(
                state == null ? null : Input.constant("state", state, JobState.class),
                kind == null ? null : Input.line("kind", kind, 64).toLowerCase(Locale.ROOT),
                reason == null ? null : Input.constant("reason", reason, Cause.class),
                repositoryId == null ? null : new RepositoryId(repositoryId));
    }

    private static <T> @Nullable T either(String field, @Nullable T inQuery, @Nullable T inBody) {
        if (inQuery != null && inBody != null && !inQuery.equals(inBody)) {
            throw Input.invalid(field, "differs between the query and the body");
        }
        return inQuery == null ? inBody : inQuery;
    }
}
