package dev.holdfast.migrations;

import dev.holdfast.migrations.postgres.Fault;
import dev.holdfast.migrations.postgres.Quote;
import dev.holdfast.migrations.postgres.Session;
import dev.holdfast.migrations.rules.Conversion;
import dev.holdfast.migrations.rules.Keyset;
import dev.holdfast.migrations.rules.StandIn;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Input;
import dev.holdfast.problem.Problem;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.LongFunction;

/**
 * Runs a migration's statements in transactions that are rolled back, and refuses what fails. The batch runs on the table
 * itself, with its triggers and foreign keys, and locks only its rows. The guard and the other DDL run on a
 * {@link StandIn}. A part that is slow or meets a locked row is tried again with fewer rows.
 */
final class Trial {
    private static final int BATCH_ROWS = 100;
    private static final int GUARD_ROWS = 10_000;
    private static final int VALUE_ROWS = 100_000;

    /** The application may be waiting for a row that the batch has locked. */
    private static final Duration BATCH_TIMEOUT = Duration.ofMillis(500);

    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(2);

    private final Session session;
    private final Keyset keyset;
    private final StandIn standIn;

    Trial(Session session, Keyset keyset) {
        this.session = session;
        this.keyset = keyset;
        this.standIn = StandIn.of(keyset);
    }

    /** Without rows, it shows only that the statements fit the types and the role's rights. */
    Uni<?> run(boolean withRows) {
        return part("its statements", statements())
                .chain(() -> part("a batch", upTo(withRows ? BATCH_ROWS : 0, this::batch)))
                .chain(() -> part("the guard and the index", upTo(withRows ? GUARD_ROWS : 0, this::guard)))
                .chain(() -> part("the conversion", upTo(withRows ? VALUE_ROWS : 0, this::values)));
    }

    /** The null is for a domain that would refuse it. */
    private Uni<?> statements() {
        Keyset.Range nowhere = new Keyset.Range(List.of(), List.of());
        List<String> all = new ArrayList<>(List.of(
                keyset.change(nowhere, 0),
                keyset.find(nowhere, 0),
                keyset.remaining(nowhere.after(), 0),
                keyset.highest()));
        keyset.rule().cleared().forEach(column -> all.add("SELECT " + Quote.cast("NULL", column.type())));
        return session.rehearse(
                Session.Isolation.REPEATABLE_READ, TIMEOUT, LOCK_TIMEOUT, Keyset.PLANNER + String.join(";\n", all));
    }

    private Uni<?> batch(long rows) {
        return slice(keyset.changeFirstRows(rows)).invoke(slice -> requireNoneSkipped(keyset, slice));
    }

    private Uni<Keyset.Slice> slice(String statement) {
        return session.rehearse(
                        Session.Isolation.REPEATABLE_READ,
                        BATCH_TIMEOUT,
                        Work.ROW_LOCK_TIMEOUT,
                        Keyset.PLANNER + statement)
                .map(Keyset.Slice::of);
    }

    static void requireNoneSkipped(Keyset keyset, Keyset.Slice slice) {
        if (slice.skipped() > 0) {
            throw Input.invalid(
                    "table",
                    "%s has a trigger that skips updates: in a trial, only %d of %d rows changed"
                            .formatted(keyset.table().name(), slice.changed(), slice.changed() + slice.skipped()));
        }
    }

    private Uni<?> guard(long rows) {
        return session.rehearse(Session.Isolation.REPEATABLE_READ, TIMEOUT, LOCK_TIMEOUT, standIn.script(rows))
                .invoke(result -> {
                    if (count(result) > 0) {
                        throw Input.invalid(
                                "arguments",
                                "do not fit the table: in a trial, rows still needed the change after it was made");
                    }
                });
    }

    private Uni<?> values(long rows) {
        return keyset.misfits(rows)
                .<Uni<?>>map(statement -> session.rehearse(
                                Session.Isolation.REPEATABLE_READ, TIMEOUT, LOCK_TIMEOUT, statement)
                        .invoke(result -> requireNoMisfits(keyset, result)))
                .orElse(Uni.createFrom().voidItem());
    }

    /** Judges the result of {@link Keyset#misfits}. */
    static void requireNoMisfits(Keyset keyset, List<Row> result) {
        if (count(result) > 0) {
            Conversion conversion = keyset.rule().conversion().orElseThrow();
            throw Input.invalid(
                    "arguments",
                    "do not fit the table: %s has a value that is too long or too short for %s, which is %s"
                            .formatted(
                                    conversion.from().name(),
                                    conversion.to().name(),
                                    conversion.to().type()));
        }
    }

    private static long count(List<Row> result) {
        return result.get(0).getLong(0);
    }

    private static Uni<?> upTo(long rows, LongFunction<Uni<?>> attempt) {
        return attempt.apply(rows)
                .replaceWithVoid()
                .onFailure(failure -> rows > 0 && (Fault.TIMEOUT.caused(failure) || Fault.LOCK.caused(failure)))
                .recoverWithUni(() -> upTo(rows / 100, attempt).replaceWithVoid());
    }

    private Uni<?> part(String what, Uni<?> attempt) {
        return attempt.onFailure(Fault.DENIED::caused)
                .transform(failure -> refusal("table", "needs more rights", what, failure))
                .onFailure(Fault.ERROR::caused)
                .transform(failure -> refusal("arguments", "do not fit the table", what, failure));
    }

    private Problem refusal(String field, String complaint, String what, Throwable failure) {
        String cause = Objects.toString(failure.getMessage())
                .replace(standIn.name(), keyset.table().name());
        return ErrorCode.INVALID_ARGUMENT
                .because("%s %s: a trial of %s failed. %s".formatted(field, complaint, what, cause))
                .with("field", field);
    }
}
