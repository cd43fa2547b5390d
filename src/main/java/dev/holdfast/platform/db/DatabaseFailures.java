package dev.holdfast.platform.db;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.vertx.core.http.ConnectionPoolTooBusyException;
import io.vertx.pgclient.PgException;
import io.vertx.sqlclient.TransactionRollbackException;
import java.util.List;
import java.util.concurrent.TimeoutException;

/**
 * The translation of the PostgreSQL client's failures. An outage or an overload becomes a {@link Problem}. A statement's own failure, such
 * as a broken constraint, is passed on unchanged.
 */
public final class DatabaseFailures {
    /**
     * The SQLSTATE prefixes of an outage, in order: connection, authorization, missing database, resources, operator intervention, system
     * error, read-only, idle transaction, deadlock or serialization, and lock.
     */
    private static final List<String> UNAVAILABLE =
            List.of("08", "28", "3D", "53", "57", "58", "25006", "25P03", "40", "55P03");

    private DatabaseFailures() {}

    public static boolean isUniqueViolation(Throwable failure) {
        return failure instanceof PgException pg && "23505".equals(pg.getSqlState());
    }

    static Throwable ofStatement(Throwable failure) {
        if (failure instanceof Problem || isBadBinding(failure)) {
            return failure;
        }
        if (failure instanceof TimeoutException) {
            return outcomeUnknown();
        }
        if (failure instanceof ConnectionPoolTooBusyException) {
            return ErrorCode.RESOURCE_EXHAUSTED.because("Too many requests wait for PostgreSQL. Try again shortly.");
        }
        boolean statementsFault = failure instanceof PgException pg && !isOutage(pg) && !isStalePlan(pg);
        return statementsFault ? failure : unavailable(failure);
    }

    /** Never an unknown outcome, because nothing has been sent on a connection that did not open. */
    static Problem ofConnect(Throwable failure) {
        if (failure instanceof TimeoutException) {
            return ErrorCode.UNAVAILABLE.because("PostgreSQL does not answer a new connection. Try again shortly.");
        }
        return failure instanceof Problem problem ? problem : unavailable(failure);
    }

    /** A write outside a transaction commits itself. So it may have happened, unless it was refused or never sent. */
    static Throwable ofAutocommitWrite(Throwable failure) {
        boolean refused = failure instanceof PgException pg && !endsSession(pg);
        boolean unsent = failure instanceof Problem
                || failure instanceof ConnectionPoolTooBusyException
                || isPoolTimeout(failure)
                || isBadBinding(failure);
        return refused || unsent ? ofStatement(failure) : outcomeUnknown();
    }

    static boolean isOutage(PgException failure) {
        return endsSession(failure) || UNAVAILABLE.stream().anyMatch(failure.getSqlState()::startsWith);
    }

    /** A commit that PostgreSQL refused did not happen. A commit that failed in any other way may have happened. */
    static Throwable ofCommit(Throwable failure) {
        boolean refused = failure instanceof TransactionRollbackException
                || (failure instanceof PgException pg && pg.getSqlState().matches("(23|40).*"));
        if (!refused) {
            return outcomeUnknown();
        }
        return failure instanceof PgException ? ofStatement(failure) : failure;
    }

    /** A fatal error ends the session or refuses it. A pooler reports the loss of its server with SQLSTATE class 08. */
    private static boolean endsSession(PgException failure) {
        return List.of("FATAL", "PANIC").contains(failure.getSeverity())
                || failure.getSqlState().matches("08.*|57P.*");
    }

    /** A column has changed its type since the statement was prepared. The client prepares it anew the next time. */
    private static boolean isStalePlan(PgException failure) {
        return "RevalidateCachedQuery".equals(failure.getRoutine());
    }

    /** No connection of the pool came free in time. The client has no exception type for this. */
    private static boolean isPoolTimeout(Throwable failure) {
        return String.valueOf(failure.getMessage()).matches("Timeout( waiting for connection)?");
    }

    /** The arguments do not fit the statement. That is a bug, and must not pass for an outage. The client has no exception type for it. */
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
