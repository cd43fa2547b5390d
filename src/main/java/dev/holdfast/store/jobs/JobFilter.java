package dev.holdfast.store.jobs;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Input;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Which jobs a request means, in its query or its body. Each null matches everything. */
public record JobFilter(
        @Nullable String state,
        @Nullable String kind,
        @Nullable String reason,
        @Nullable Long repositoryId) {

    public JobFilter and(JobFilter body) {
        return new JobFilter(
                either("state", state, body.state),
                either("kind", kind, body.kind),
                either("reason", reason, body.reason),
                either("repository_id", repositoryId, body.repositoryId));
    }

    public JobBoard.Filter check() {
        return new JobBoard.Filter(
                state == null ? null : Input.constant("state", state, JobState.class),
                kind == null ? null : Input.line("kind", kind, 64).toLowerCase(Locale.ROOT),
                reason == null ? null : Input.constant("reason", reason, Cause.class),
                repositoryId);
    }

    private static <T> @Nullable T either(String field, @Nullable T inQuery, @Nullable T inBody) {
        if (inQuery != null && inBody != null && !inQuery.equals(inBody)) {
            throw Input.invalid(field, "differs between the query and the body");
        }
        return inQuery == null ? inBody : inQuery;
    }
}
