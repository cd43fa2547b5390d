package dev.holdfast.migrations.postgres;

import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import io.vertx.pgclient.PgException;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;

/** A failure of a migration's database. It leaves out PostgreSQL's detail, which quotes the contents of rows. */
public final class TargetFailure extends Problem {
    private final Fault fault;

    private TargetFailure(Fault fault, String detail) {
        super(
                fault == Fault.ERROR || fault == Fault.DENIED ? ErrorCode.INVALID_ARGUMENT : ErrorCode.UNAVAILABLE,
                detail,
                Map.of(),
                Duration.ofSeconds(1));
        this.fault = fault;
    }

    static TargetFailure from(String database, Throwable failure) {
        if (failure instanceof PgException pg) {
            return new TargetFailure(
                    Fault.of(pg.getSqlState()),
                    "The database %s answered: %s (SQLSTATE %s)."
                            .formatted(database, pg.getErrorMessage(), pg.getSqlState()));
        }
        return new TargetFailure(
                Fault.UNAVAILABLE,
                "The database %s cannot be reached (%s)."
                        .formatted(database, Objects.toString(failure.getMessage(), "no answer in time")));
    }

    public Fault fault() {
        return fault;
    }
}
