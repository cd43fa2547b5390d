package dev.holdfast.platform.errors;

/** A failure of a whole node or disk, which counts against its breaker. One repository's trouble is a plain {@link Problem}. */
public final class NodeFailure extends Problem {
    public NodeFailure(Problem problem) {
        super(problem.code(), problem.detail(), problem.fields(), problem.retryAfter());
    }
}
