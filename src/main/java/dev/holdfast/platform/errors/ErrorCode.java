package dev.holdfast.platform.errors;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;

/** Every error that the API can answer with: its code, its status, and whether the same request may succeed later. */
public enum ErrorCode {
    INVALID_ARGUMENT(400, false),
    UNAUTHENTICATED(401, false),
    FORBIDDEN(403, false),
    REF_DENIED(403, false),
    REPOSITORY_NOT_FOUND(404, false),
    NOT_FOUND(404, false),
    ALREADY_EXISTS(409, false),
    REF_CONFLICT(409, false),
    MERGE_CONFLICT(409, false),
    IDEMPOTENCY_KEY_REUSED(409, false),
    INVALID_STATE(409, false),
    DEPENDENTS_FOUND(409, false),
    PRECONDITION_FAILED(412, false),
    TOO_LARGE(413, false),
    RANGE_NOT_SATISFIABLE(416, false),
    RESOURCE_EXHAUSTED(429, true),
    CORRUPT(500, false),
    INTERNAL(500, false),
    UNAVAILABLE(503, true),
    CIRCUIT_OPEN(503, true),
    LEASE_HELD(503, true),
    LEASE_UNAVAILABLE(503, true),
    TIMEOUT(504, true);

    private final int status;
    private final boolean retryable;

    ErrorCode(int status, boolean retryable) {
        this.status = status;
        this.retryable = retryable;
    }

    public int status() {
        return status;
    }

    public boolean retryable() {
        return retryable;
    }

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }

    /** A problem with this code. The detail names the cause and the remedy. */
    public Problem because(String detail) {
        return new Problem(this, detail);
    }
}
