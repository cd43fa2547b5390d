package dev.holdfast.platform.db;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.vertx.core.http.ConnectionPoolTooBusyException;
import io.vertx.pgclient.PgException;
import io.vertx.sqlclient.TransactionRollbackException;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** Names the failures that are PostgreSQL's condition. Those that are a statement's own, such as a broken constraint, pass. */
public final class DatabaseFailures {
    /** Connection, authorization, missing database, resources, operator intervention, system error, read-only, deadlock, lock. */
    private static final List<String> UNAVAILABLE =
            List.of("08", "28", "3D", "53", "57", "58", "25006", "25P03", "40", "55P03");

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
        return failure instanceof PgException pg && !isOutage(pg) && !isStalePlan(pg) ? failure : unavailable(failure);
    }

    /** Nothing has been sent on a connection that did not open. */
    static Problem nameOfConnect(Throwable failure) {
        if (failure instanceof TimeoutException) {
            return ErrorCode.UNAVAILABLE.because("PostgreSQL does not answer a new connection. Try again shortly.");
        }
        return failure instanceof Problem problem ? problem : unavailable(failure);
    }

    /** A write outside a transaction is its own commit. It may have happened, unless it was refused or never sent. */
    static Throwable nameOfLoneWrite(Throwable failure) {
        boolean refused = failure instanceof PgException pg && !endsSession(pg);
        boolean unsent = failure instanceof Problem
                || failure instanceof ConnectionPoolTooBusyException
                || isPoolTimeout(failure)
                || isBadBinding(failure);
        return refused || unsent ? name(failure) : outcomeUnknown();
    }

    static boolean isOutage(PgException failure) {
        return endsSession(failure) || UNAVAILABLE.stream().anyMatch(failure.getSqlState()::startsWith);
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

    /** A fatal error ends the session or refuses it. A pooler reports the loss of its server in class 08. */
    private static boolean endsSession(PgException failure) {
        return List.of("FATAL", "PANIC").contains(failure.getSeverity())
                || failure.getSqlState().matches("08.*|57P.*");
    }

    /** A column has changed its type since the statement was prepared. The client prepares it anew the next time. */
    private static boolean isStalePlan(PgException failure) {
        return "RevalidateCachedQuery".equals(failure.getRoutine());
    }

    /** No connection came free. The client gives this no type of its own. */
    private static boolean isPoolTimeout(Throwable failure) {
        return String.valueOf(failure.getMessage()).matches("Timeout( waiting for connection)?");
    }

    /** A bug of ours, which must not pass for an outage. The client gives it no type of its own. */
    private static boolean isBadBinding(Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        return message.startsWith("Parameter at position") || message.startsWith("The number of parameters");
    }

    private static Problem unavailable(Throwable failure) {
        return ErrorCode.UNAVAILABLE.because(
                "PostgreSQL is unavailable (" + failure.getMessage() + "). Try again shortly.");
    }

    private static Problem outcomeUnknown() {
        return ErrorCode.TIMEOUT.because(
                "PostgreSQL did not answer, so the change may or may not have been made. Read it back before trying again.");
    }
}
