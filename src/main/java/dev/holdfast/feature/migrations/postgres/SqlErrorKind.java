package dev.holdfast.feature.migrations.postgres;

import java.util.List;

/** Why a statement failed in a target database. */
public enum SqlErrorKind {
    /** The statement ran into its timeout. */
    TIMEOUT,
    /** The statement gave way to another transaction. */
    LOCK,
    /** The database takes no writes. */
    READ_ONLY,
    /** The connection or the server failed. The statement may have committed. */
    UNAVAILABLE,
    /** The role lacks a right. */
    DENIED,
    /** The statement itself is wrong, for example because it breaks a constraint. */
    ERROR;

    /**
     * The SQLSTATE classes for connection, authorization, missing database, resources, operator intervention and system
     * error.
     */
    private static final List<String> OUTAGES = List.of("08", "28", "3D", "53", "57", "58");

    static SqlErrorKind of(String sqlState) {
        return switch (sqlState) {
            case "57014" -> TIMEOUT;
            case "55P03", "40P01", "40001" -> LOCK;
            case "25006" -> READ_ONLY;
            case "42501" -> DENIED;
            default -> OUTAGES.stream().anyMatch(sqlState::startsWith) ? UNAVAILABLE : ERROR;
        };
    }

    /** Whether the failure is of this kind. It is meant as a predicate for {@code onFailure}. */
    public boolean caused(Throwable failure) {
        return failure instanceof TargetFailure target && target.kind() == this;
    }

    /** Whether the statement ran out of time, be it while it worked or while it waited for a lock. */
    public boolean isTimeout() {
        return this == TIMEOUT || this == LOCK;
    }

    /** An outage is no fault of the work that met it, so it does not use up that work's attempts. */
    public boolean isOutage() {
        return this == READ_ONLY || this == UNAVAILABLE;
    }
}
