package dev.holdfast.feature.migrations.postgres;

import java.util.List;

/** Why a statement on a migration's database failed. */
public enum Fault {
    /** It ran into its statement timeout. */
    TIMEOUT,
    /** It gave way to another transaction. */
    LOCK,
    READ_ONLY,
    /** The connection or the server failed. The statement may have committed. */
    UNAVAILABLE,
    /** The role lacks a right. */
    DENIED,
    /** The statement itself is at fault, such as by breaking a constraint. */
    ERROR;

    /** Connection, authorization, missing database, resources, operator intervention, system error. */
    private static final List<String> OUTAGES = List.of("08", "28", "3D", "53", "57", "58");

    static Fault of(String sqlState) {
        return switch (sqlState) {
            case "57014" -> TIMEOUT;
            case "55P03", "40P01", "40001" -> LOCK;
            case "25006" -> READ_ONLY;
            case "42501" -> DENIED;
            default -> OUTAGES.stream().anyMatch(sqlState::startsWith) ? UNAVAILABLE : ERROR;
        };
    }

    /** Whether this fault is behind the failure, as {@code onFailure} takes it. */
    public boolean caused(Throwable failure) {
        return failure instanceof TargetFailure target && target.fault() == this;
    }

    /** An outage says nothing about the work that met it, so it uses none of the work's attempts. */
    public boolean isOutage() {
        return this == READ_ONLY || this == UNAVAILABLE;
    }
}
