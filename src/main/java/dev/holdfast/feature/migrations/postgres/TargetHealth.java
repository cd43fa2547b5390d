package dev.holdfast.feature.migrations.postgres;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the {@link HealthSignal}s of one table's database. It remembers its last WAL sample, so each session needs its
 * own.
 */
public final class TargetHealth {
    /**
     * What one check found.
     *
     * @param hold the first reason to wait, if there is one
     * @param warnings the signals that cannot be read
     */
    public record HealthReport(@Nullable HoldReason hold, List<HoldReason> warnings) {
        HealthReport and(HealthReport later) {
            return new HealthReport(
                    hold == null ? later.hold : hold,
                    Stream.concat(warnings.stream(), later.warnings.stream()).toList());
        }
    }

    /**
     * The lag columns keep their last value when a replica stops answering. So a replica's silence counts as lag too,
     * beyond the ten seconds between an idle replica's reports. If the role may not see a replica's columns, they are
     * all null.
     */
    private static final String REPLICATION = """
            SELECT pg_has_role('pg_read_all_stats', 'USAGE') AS allowed,
                   count(*) FILTER (WHERE state IS NULL) AS hidden,
                   coalesce(max(extract(epoch FROM greatest(
                       CASE WHEN replay_lsn IS NULL THEN write_lag ELSE replay_lag END,
                       now() - reply_time - interval '10 seconds')))
                     FILTER (WHERE coalesce(replay_lsn, write_lsn) < pg_current_wal_flush_lsn()), 0)::float8 AS lag
            FROM pg_stat_replication
            """;

    /** Most roles may not see which table a vacuum works on. They can see its lock, so the query goes by that. */
    private static final String VACUUMS = """
            SELECT count(DISTINCT pid)::float8 FROM pg_stat_progress_vacuum JOIN pg_locks USING (pid)
            WHERE datname = current_database() AND granted AND relation::bigint = ANY ($1::bigint[])
            """;

    private static final String UNARCHIVED =
            "SELECT count(*)::float8 FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready'";

    /**
     * One signal's value. It {@code hidesSomething} if the role may not read the signal and there may be a reason to
     * wait.
     */
    private record SignalSample(double value, boolean readable, boolean hidesSomething) {
        static final SignalSample DENIED = new SignalSample(0, false, true);

        static SignalSample of(double value) {
            return new SignalSample(value, true, false);
        }
    }

    private record WalSample(double bytes, long nanos) {}

    private final TargetSession session;
    private final Table table;
    private @Nullable WalSample lastWal;

    public TargetHealth(TargetSession session, Table table) {
        this.session = session;
        this.table = table;
    }

    /**
     * Compares each signal with its limit. A signal that the role may not read also holds the migration, unless there
     * is plainly nothing to measure. A signal that the server cannot give is only a warning; some hosted servers give
     * none for WAL.
     */
    public Uni<HealthReport> check(Map<HealthSignal, Long> limits) {
        Uni<HealthReport> all = just(new HealthReport(null, List.of()));
        for (Map.Entry<HealthSignal, Long> limit : limits.entrySet()) {
            all = all.chain(earlier -> judge(limit.getKey(), limit.getValue()).map(earlier::and));
        }
        return all;
    }

    private Uni<HealthReport> judge(HealthSignal signal, long limit) {
        return read(signal)
                .onFailure(SqlErrorKind.DENIED::caused)
                .recoverWithItem(SignalSample.DENIED)
                .map(reading -> new HealthReport(
                        reading.hidesSomething() ? signal.denied() : signal.exceeded(reading.value(), limit),
                        reading.readable() ? List.of() : List.of(signal.denied())))
                .onFailure(TargetFailure.class)
                .recoverWithUni(failure -> unreadable(signal, failure));
    }

    /**
     * An error's code does not tell whether only the signal failed or the whole connection. One more statement tells
     * which.
     */
    private Uni<HealthReport> unreadable(HealthSignal signal, Throwable failure) {
        HoldReason warning = signal.failed(Problem.of(failure).detail());
        HealthReport report = new HealthReport(null, List.of(warning));
        return session.backend().replaceWith(report).onFailure().transform(lost -> failure);
    }

    private Uni<SignalSample> read(HealthSignal signal) {
        Function<Row, SignalSample> count = row -> SignalSample.of(row.getDouble(0));
        return switch (signal) {
            case REPLICATION_LAG ->
                session.one(
                        REPLICATION,
                        row -> new SignalSample(
                                row.getDouble("lag"), row.getBoolean("allowed"), row.getLong("hidden") > 0));
            case WAL_RATE ->
                session.one("SELECT (pg_current_wal_lsn() - '0/0')::float8", row -> walRate(row.getDouble(0)));
            case ARCHIVE_BACKLOG ->
                session.isTrue("SELECT current_setting('archive_mode') <> 'off'")
                        .chain(archiving -> archiving ? session.one(UNARCHIVED, count) : just(SignalSample.of(0)));
            case AUTOVACUUM -> session.one(VACUUMS, count, (Object) table.leafIds());
        };
    }

    private SignalSample walRate(double bytes) {
        WalSample before = lastWal;
        WalSample now = new WalSample(bytes, System.nanoTime());
        lastWal = now;
        return SignalSample.of(
                before == null ? 0 : (now.bytes() - before.bytes()) * 1e9 / (now.nanos() - before.nanos()));
    }
}
