package dev.holdfast.feature.migrations.postgres;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.vertx.pgclient.PgException;
import java.util.Objects;
import java.util.Set;

/** A failure in a target database. It leaves out PostgreSQL's detail text, because that quotes the contents of rows. */
public final class TargetFailure extends Problem {
    private static final int MAX_MESSAGE = 1000;
    private static final Set<SqlErrorKind> REFUSALS = Set.of(SqlErrorKind.ERROR, SqlErrorKind.DENIED);

    private final SqlErrorKind kind;

    private TargetFailure(SqlErrorKind kind, String detail) {
        super(REFUSALS.contains(kind) ? ErrorCode.INVALID_ARGUMENT : ErrorCode.UNAVAILABLE, detail);
        this.kind = kind;
    }

    static TargetFailure from(String database, Throwable failure) {
        String subject = "The database " + database;
        if (failure instanceof PgException pg) {
            String answer = shorten(pg.getErrorMessage()) + " (SQLSTATE " + pg.getSqlState() + ").";
            return new TargetFailure(SqlErrorKind.of(pg.getSqlState()), subject + " answered: " + answer);
        }
        String cause = Objects.toString(failure.getMessage(), "no answer in time");
        return new TargetFailure(SqlErrorKind.UNAVAILABLE, subject + " cannot be reached (" + cause + ").");
    }

    /**
     * This failure ends the session. The next attempt connects anew, and so follows an address that has moved to the
     * primary.
     */
    static TargetFailure standby(String database) {
        return new TargetFailure(SqlErrorKind.READ_ONLY, "The database " + database + " is a standby.");
    }

    public SqlErrorKind kind() {
        return kind;
    }

    /** The message is shortened, because a trigger can raise one of any length. */
    private static String shorten(String message) {
        return message.codePointCount(0, message.length()) <= MAX_MESSAGE
                ? message
                : message.substring(0, message.offsetByCodePoints(0, MAX_MESSAGE)) + "...";
    }
}
