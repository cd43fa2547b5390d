package dev.holdfast.platform.errors;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** The reason why a write or a job did not happen. Callers switch over it, so a new cause cannot go unhandled. */
public enum Cause {
    UNAVAILABLE(ErrorCode.UNAVAILABLE),
    /** The outcome is unknown. */
    TIMEOUT(ErrorCode.TIMEOUT),
    RESOURCE_EXHAUSTED(ErrorCode.RESOURCE_EXHAUSTED),
    CIRCUIT_OPEN(ErrorCode.CIRCUIT_OPEN),
    /** Another writer has the lease, so nothing was tried. */
    LEASE_HELD(ErrorCode.LEASE_HELD),
    LEASE_UNAVAILABLE(ErrorCode.LEASE_UNAVAILABLE),
    /** Other work on the repository got in the way, so this work has to start over. Nothing is broken. */
    CONTENDED(ErrorCode.UNAVAILABLE),
    PAUSED(ErrorCode.UNAVAILABLE),
    CORRUPT(ErrorCode.CORRUPT),
    /** The work cannot succeed as it was asked for, so trying it again is of no use. */
    REFUSED(ErrorCode.INVALID_ARGUMENT);

    private static final String REASON = "reason";

    private final ErrorCode code;

    Cause(ErrorCode code) {
        this.code = code;
    }

    /**
     * Any failure without a cause of its own, even a bug, counts as {@code unavailable}. So it is retried, and never read as "not found".
     */
    public static Cause of(Problem problem) {
        Object label = problem.fields().getOrDefault(REASON, problem.code().label());
        return EnumLabels.find(label.toString(), Cause.class).orElse(UNAVAILABLE);
    }

    /** A problem with this cause. A cause that has no error code of its own is named in the field {@code reason}. */
    public Problem because(String detail) {
        Problem problem = code.because(detail);
        return code.name().equals(name()) ? problem : problem.with(REASON, label());
    }

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
