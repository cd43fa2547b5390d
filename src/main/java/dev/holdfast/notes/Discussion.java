package dev.holdfast.notes;

import dev.holdfast.access.Caller;
import dev.holdfast.problem.Input;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The notes that share a discussion ID, as the first of them describes them. */
record Discussion(
        Noteable noteable,
        @Nullable Long repositoryId,
        @Nullable Instant resolvedAt) {
    /** A discussion that the caller cannot see is refused in the same words as one on another noteable. */
    void admit(Caller caller, Draft reply) {
        boolean visible = repositoryId == null ? caller.repositoryIds() == null : caller.sees(repositoryId);
        if (!visible || !noteable.equals(reply.noteable())) {
            throw Input.invalid("discussion_id", "belongs to a discussion elsewhere. Leave it out to begin a new one");
        }
    }
}
