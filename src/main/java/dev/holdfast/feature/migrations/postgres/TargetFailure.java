package dev.holdfast.feature.migrations.postgres;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.vertx.pgclient.PgException;
import java.util.Objects;

/** A failure of a migration's database. It leaves out PostgreSQL's detail, which quotes the contents of rows. */
public final class TargetFailure extends Problem {
    private static final int MAX_MESSAGE = 1000;

    private final Fault fault;

    private TargetFailure(Fault fault, String detail) {
        super(
                fault == Fault.ERROR || fault == Fault.DENIED ? ErrorCode.INVALID_ARGUMENT : ErrorCode.UNAVAILABLE,
                detail);
        this.fault = fault;
    }

    static TargetFailure from(String database, Throwable failure) {
        if (failure instanceof PgException pg) {
            return new TargetFailure(
                    Fault.of(pg.getSqlState()),
                    "The database %s answered: %s (SQLSTATE %s)."
                            .formatted(database, shorten(pg.getErrorMessage()), pg.getSqlState()));
        }
        return new TargetFailure(
                Fault.UNAVAILABLE,
                "The database %s cannot be reached (%s)."
                        .formatted(database, Objects.toString(failure.getMessage(), "no answer in time")));
    }

    /** The session ends with it, so that the next try follows the address if that has moved to the primary. */
    static TargetFailure standby(String database) {
        return new TargetFailure(Fault.READ_ONLY, "The database " + database + " is a standby.");
    }

    public Fault fault() {
        return fault;
    }

    /** A trigger can raise a message of any length. */
    private static String shorten(String message) {
        return message.codePointCount(0, message.length()) <= MAX_MESSAGE
                ? message
                : message.substring(0, message.offsetByCodePoints(0, MAX_MESSAGE)) + "...";
    }
}
