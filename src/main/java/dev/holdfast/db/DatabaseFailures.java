package dev.holdfast.db;

import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import io.vertx.core.http.ConnectionPoolTooBusyException;
import io.vertx.pgclient.PgException;
import java.util.List;

/** Names the failures that are PostgreSQL's condition. Those that are a statement's own, such as a broken constraint, pass. */
public final class DatabaseFailures {
    /** Connection, authorization, missing database, resources, operator intervention, system error, read-only, deadlock. */
    private static final List<String> UNAVAILABLE = List.of("08", "28", "3D", "53", "57", "58", "25006", "25P03", "40");

    private DatabaseFailures() {}

    public static boolean isUniqueViolation(Throwable failure) {
        return failure instanceof PgException pg && "23505".equals(pg.getSqlState());
    }

    static Throwable name(Throwable failure) {
        if (failure instanceof Problem) {
            return failure;
        }
        if (failure instanceof ConnectionPoolTooBusyException) {
            return ErrorCode.RESOURCE_EXHAUSTED.because("Too many requests wait for PostgreSQL. Try again shortly.");
        }
        if (failure instanceof PgException pg && UNAVAILABLE.stream().noneMatch(pg.getSqlState()::startsWith)) {
            return failure;
        }
        return ErrorCode.UNAVAILABLE.because(
                "PostgreSQL is unavailable (" + failure.getMessage() + "). Try again shortly.");
    }

    static Problem outcomeUnknown() {
        return ErrorCode.TIMEOUT.because(
                "PostgreSQL did not answer, so the change may or may not have been made. Read it back before trying again.");
    }
}
