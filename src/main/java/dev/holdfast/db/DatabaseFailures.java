package dev.holdfast.db;

import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import io.vertx.core.http.ConnectionPoolTooBusyException;
import io.vertx.pgclient.PgException;
import io.vertx.sqlclient.TransactionRollbackException;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** Names the failures that are PostgreSQL's condition. Those that are a statement's own, such as a broken constraint, pass. */
public final class DatabaseFailures {
    /** Connection, authorization, missing database, resources, operator intervention, system error, read-only, deadlock. */
    private static final List<String> UNAVAILABLE = List.of("08", "28", "3D", "53", "57", "58", "25006", "25P03", "40");

    private DatabaseFailures() {}

    public static boolean isUniqueViolation(Throwable failure) {
        return failure instanceof PgException pg && "23505".equals(pg.getSqlState());
    }

    static Throwable name(Throwable failure) {
        if (failure instanceof Problem || isBadBinding(failure)) {
            return failure;
        }
        if (failure instanceof TimeoutException) {
            return outcomeUnknown();
        }
        if (failure instanceof ConnectionPoolTooBusyException) {
            return ErrorCode.RESOURCE_EXHAUSTED.because("Too many requests wait for PostgreSQL. Try again shortly.");
        }
        // A fatal error ends the session or refuses it, as a database that is closed for a copy does.
        if (failure instanceof PgException pg
                && !"FATAL".equals(pg.getSeverity())
                && UNAVAILABLE.stream().noneMatch(pg.getSqlState()::startsWith)) {
            return failure;
        }
        return ErrorCode.UNAVAILABLE.because(
                "PostgreSQL is unavailable (" + failure.getMessage() + "). Try again shortly.");
    }

    /** A commit that PostgreSQL refused did not happen. Any other that failed may have. */
    static Throwable nameOfCommit(Throwable failure) {
        boolean refused = failure instanceof TransactionRollbackException
                || (failure instanceof PgException pg && pg.getSqlState().matches("(23|40).*"));
        if (!refused) {
            return outcomeUnknown();
        }
        return failure instanceof PgException ? name(failure) : failure;
    }

    /** A bug of ours, which must not pass for an outage. The client gives it no type of its own. */
    private static boolean isBadBinding(Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        return message.startsWith("Parameter at position") || message.startsWith("The number of parameters");
    }

    static Problem outcomeUnknown() {
        return ErrorCode.TIMEOUT.because(
                "PostgreSQL did not answer, so the change may or may not have been made. Read it back before trying again.");
    }
}
