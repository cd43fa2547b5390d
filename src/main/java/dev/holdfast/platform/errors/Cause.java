package dev.holdfast.platform.errors;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;
import java.util.stream.Stream;

/** Why a write or a job did not happen. The set is closed: what follows from a failure is decided by a switch over it. */
public enum Cause {
    UNAVAILABLE(ErrorCode.UNAVAILABLE),
    /** The outcome is unknown. */
    TIMEOUT(ErrorCode.TIMEOUT),
    RESOURCE_EXHAUSTED(ErrorCode.RESOURCE_EXHAUSTED),
    CIRCUIT_OPEN(ErrorCode.CIRCUIT_OPEN),
    /** Another writer has the lease, so nothing was tried. */
    LEASE_HELD(ErrorCode.LEASE_HELD),
    LEASE_UNAVAILABLE(ErrorCode.LEASE_UNAVAILABLE),
    PAUSED(ErrorCode.UNAVAILABLE),
    CORRUPT(ErrorCode.CORRUPT);

    private static final String REASON = "reason";

    private final ErrorCode code;

    Cause(ErrorCode code) {
        this.code = code;
    }

    /** A failure that is none of the others, a bug included, is {@code unavailable}: retried, and never taken for absence. */
    public static Cause of(Problem problem) {
        if (PAUSED.label().equals(problem.fields().get(REASON))) {
            return PAUSED;
        }
        return Stream.of(values())
                .filter(cause -> cause.code == problem.code())
                .findFirst()
                .orElse(UNAVAILABLE);
    }

    public Problem because(String detail) {
        return this == PAUSED ? code.because(detail).with(REASON, label()) : code.because(detail);
    }

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
