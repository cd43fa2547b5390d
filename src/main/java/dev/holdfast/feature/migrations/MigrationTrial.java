package dev.holdfast.feature.migrations;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.feature.migrations.postgres.SqlErrorKind;
import dev.holdfast.feature.migrations.postgres.SqlText;
import dev.holdfast.feature.migrations.postgres.TargetFailure;
import dev.holdfast.feature.migrations.postgres.TargetSession;
import dev.holdfast.feature.migrations.postgres.TargetSession.Isolation;
import dev.holdfast.feature.migrations.rules.KeysetSql;
import dev.holdfast.feature.migrations.rules.KeysetSql.KeyRange;
import dev.holdfast.feature.migrations.rules.KeysetSql.Slice;
import dev.holdfast.feature.migrations.rules.TrialTable;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.LongFunction;

/**
 * Tries a migration's statements on a sample of rows before the request is accepted, and refuses the request if one
 * fails. Every transaction is rolled back.
 *
 * <p>A batch is tried on the real table, so that its triggers and foreign keys take part. That locks only the batch's
 * rows. The guard and the other DDL would block the application, so they are tried on a {@link TrialTable}.
 */
final class MigrationTrial {
    private static final int BATCH_ROWS = 100;
    private static final int GUARD_ROWS = 10_000;
    private static final int CONVERSION_ROWS = 100_000;

    /** This is short, because the application may be waiting for a row that the batch has locked. */
    private static final Duration BATCH_TIMEOUT = Duration.ofMillis(500);

    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(2);

    private final TargetSession session;
    private final KeysetSql keyset;
    private final TrialTable trialTable;

    MigrationTrial(TargetSession session, KeysetSql keyset, TrialTable trialTable) {
        this.session = session;
        this.keyset = keyset;
        this.trialTable = trialTable;
    }

    /** Without rows, the trial shows only that the statements suit the column types and the role's rights. */
    Uni<Void> run(boolean withRows) {
        return part("its statements", 0, rows -> tryStatements())
                .chain(() -> part("a batch", withRows ? BATCH_ROWS : 0, this::tryBatch))
                .chain(() -> part("the guard and the index", withRows ? GUARD_ROWS : 0, this::tryGuard))
                .chain(() -> part("the conversion", withRows ? CONVERSION_ROWS : 0, this::tryConversion));
    }

    private Uni<?> tryStatements() {
        KeyRange nowhere = new KeyRange(List.of(), List.of());
        List<String> all = new ArrayList<>(List.of(
                keyset.change(nowhere, 0),
                keyset.find(nowhere, 0),
                keyset.remaining(nowhere.after(), 0),
                keyset.highestKey()));
        // The type of a column that is to be cleared may be a domain that refuses null.
        keyset.rule().cleared().forEach(column -> all.add("SELECT " + SqlText.cast("NULL", column.type())));
        return rollBack(KeysetSql.PLANNER_SETTINGS + String.join(";\n", all));
    }

    private Uni<?> tryBatch(long rows) {
        String statement = KeysetSql.PLANNER_SETTINGS + keyset.changeFirstRows(rows);
        return session.tryAndRollBack(Isolation.REPEATABLE_READ, BATCH_TIMEOUT, KeysetSql.ROW_LOCK_TIMEOUT, statement)
                .invoke(result -> keyset.requireNoneSkipped(Slice.of(result)));
    }

    private Uni<?> tryGuard(long rows) {
        String complaint = "do not fit the table: in a trial, rows still needed the change after it was made";
        return rollBack(trialTable.script(rows))
                .chain(result -> failIf(result.get(0).getLong(0) > 0, () -> Input.invalid("arguments", complaint)));
    }

    private Uni<?> tryConversion(long rows) {
        return whenPresent(keyset.checkConversion(rows), sql -> rollBack(sql).invoke(keyset::requireValuesFit));
    }

    private Uni<List<Row>> rollBack(String statements) {
        return session.tryAndRollBack(Isolation.REPEATABLE_READ, TIMEOUT, LOCK_TIMEOUT, statements);
    }

    /** Runs one part of the trial. A part that is slow, or that meets a locked row, is tried again with fewer rows. */
    private Uni<Void> part(String what, long rows, LongFunction<Uni<?>> attempt) {
        return attempt.apply(rows)
                .replaceWithVoid()
                .onFailure(failure -> rows > 0
                        && failure instanceof TargetFailure target
                        && target.kind().isTimeout())
                .recoverWithUni(() -> part(what, rows / 100, attempt))
                .onFailure(SqlErrorKind.DENIED::caused)
                .transform(failure -> refusal("table", "needs more rights", what, failure))
                .onFailure(SqlErrorKind.ERROR::caused)
                .transform(failure -> refusal("arguments", "do not fit the table", what, failure));
    }

    private Problem refusal(String field, String complaint, String what, Throwable failure) {
        String cause = Objects.toString(failure.getMessage())
                .replace(trialTable.name(), keyset.table().name());
        return ErrorCode.INVALID_ARGUMENT
                .because("%s %s: a trial of %s failed. %s".formatted(field, complaint, what, cause))
                .with("field", field);
    }
}
