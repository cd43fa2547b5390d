package dev.holdfast.replicas;

import dev.holdfast.problem.Cause;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.storage.RepositoryId;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** Says in one problem why several replicas could not do something. */
public final class Failures {
    /** A cause that the caller can act on comes first. {@code corrupt} stops retries, so it is given only if there is no other. */
    private static final List<Cause> MOST_TELLING_FIRST =
            List.of(Cause.RESOURCE_EXHAUSTED, Cause.TIMEOUT, Cause.UNAVAILABLE, Cause.CIRCUIT_OPEN, Cause.CORRUPT);

    private Failures() {}

    /** It is a plain problem, as it is no failure of the node that passes it on. */
    public static Problem mostTelling(RepositoryId id, Collection<Problem> failures) {
        return failures.stream()
                .min(Comparator.comparingInt(problem -> MOST_TELLING_FIRST.indexOf(Cause.of(problem))))
                .map(problem -> problem.retryAfter(problem.retryAfter()))
                .orElseGet(() -> Cause.UNAVAILABLE.because(
                        "Too few replicas of repository " + id + " can be used. See GET /api/v1/dataloss."));
    }

    /** Whether another replica might do better. */
    public static boolean isOfReplica(Throwable failure) {
        return failure instanceof Problem problem
                && (problem.code().retryable() || problem.code() == ErrorCode.CORRUPT);
    }
}
