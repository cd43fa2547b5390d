package dev.holdfast.feature.migrations.postgres;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.vertx.pgclient.PgException;
import java.util.Objects;

/** A failure in a target database. It leaves out PostgreSQL's detail text, because that quotes the contents of rows. */
public final class TargetFailure extends Problem {
    private static final int MAX_MESSAGE = 1000;

    private final SqlErrorKind kind;

    private TargetFailure(SqlErrorKind kind, String detail) {
        super(
                kind == SqlErrorKind.ERROR || kind == SqlErrorKind.DENIED
                        ? ErrorCode.INVALID_ARGUMENT
                        : ErrorCode.UNAVAILABLE,
                detail);
        this.kind = kind;
    }

    static TargetFailure from(String database, Throwable failure) {
        if (failure instanceof PgException pg) {
            return new TargetFailure(
                    SqlErrorKind.of(pg.getSqlState()),
                    "The database %s answered: %s (SQLSTATE %s)."
                            .formatted(database, shorten(pg.getErrorMessage()), pg.getSqlState()));
        }
        return new TargetFailure(
                SqlErrorKind.UNAVAILABLE,
                "The database %s cannot be reached (%s)."
                        .formatted(database, Objects.toString(failure.getMessage(), "no answer in time")));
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
