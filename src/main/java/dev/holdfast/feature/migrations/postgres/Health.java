package dev.holdfast.feature.migrations.postgres;

import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads the {@link Signal}s of one table's database. It remembers its last WAL sample, so it serves one session. */
public final class Health {
    /**
     * What one check found.
     *
     * @param hold the first reason to wait
     * @param warnings the signals that cannot be read
     */
    public record Report(@Nullable Hold hold, List<Hold> warnings) {}

    /**
     * The lag columns keep their last value when a replica stops answering, so its silence counts too, beyond the ten
     * seconds between an idle one's reports. Without the right to see them, a replica's columns are all null.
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

    /** Which table a vacuum works on is hidden from most roles, but its lock is not. */
    private static final String VACUUMS = """
            SELECT count(DISTINCT pid)::float8 FROM pg_stat_progress_vacuum JOIN pg_locks USING (pid)
            WHERE datname = current_database() AND granted AND relation::bigint = ANY ($1::bigint[])
            """;

    private record Reading(double value, boolean readable, boolean hidesSomething) {
        static final Reading DENIED = new Reading(0, false, true);

        static Reading of(double value) {
            return new Reading(value, true, false);
        }
    }

    private record WalSample(double bytes, long nanos) {}

    private final Session session;
    private final Table table;
    private @Nullable WalSample lastWal;

    public Health(Session session, Table table) {
        this.session = session;
        this.table = table;
    }

    /**
     * A signal that the role may not read holds as well, unless it is plain that there is nothing behind it. One that
     * the server cannot give, as some hosted ones cannot for WAL, is only a warning.
     */
    public Uni<Report> check(Map<Signal, Long> limits) {
        return Multi.createFrom()
                .iterable(limits.entrySet())
                .onItem()
                .transformToUniAndConcatenate(limit -> judge(limit.getKey(), limit.getValue()))
                .collect()
                .asList()
                .map(reports -> new Report(
                        reports.stream()
                                .map(Report::hold)
                                .filter(Objects::nonNull)
                                .findFirst()
                                .orElse(null),
                        reports.stream()
                                .flatMap(report -> report.warnings().stream())
                                .toList()));
    }

    private Uni<Report> judge(Signal signal, long limit) {
        return read(signal)
                .onFailure(Fault.DENIED::caused)
                .recoverWithItem(Reading.DENIED)
                .map(reading -> new Report(
                        reading.hidesSomething()
                                ? signal.denied()
                                : signal.judge(reading.value(), limit).orElse(null),
                        reading.readable() ? List.of() : List.of(signal.denied())))
                .onFailure(TargetFailure.class)
                .recoverWithUni(failure -> unreadable(signal, failure));
    }

    /** An error's code does not tell whether the signal or the connection failed, but the next statement does. */
    private Uni<Report> unreadable(Signal signal, Throwable failure) {
        return session.backend()
                .replaceWith(new Report(
                        null, List.of(signal.failed(Problem.of(failure).detail()))))
                .onFailure()
                .transform(lost -> failure);
    }

    private Uni<Reading> read(Signal signal) {
        return switch (signal) {
            case REPLICATION_LAG ->
                session.one(
                        REPLICATION,
                        row -> new Reading(row.getDouble("lag"), row.getBoolean("allowed"), row.getLong("hidden") > 0));
            case WAL_RATE ->
                session.one("SELECT (pg_current_wal_lsn() - '0/0')::float8", row -> walRate(row.getDouble(0)));
            case ARCHIVE_BACKLOG ->
                session.one("SELECT current_setting('archive_mode') <> 'off'", row -> row.getBoolean(0))
                        .chain(archiving ->
                                archiving ? archiveBacklog() : Uni.createFrom().item(Reading.of(0)));
            case AUTOVACUUM -> session.one(VACUUMS, row -> Reading.of(row.getDouble(0)), (Object) table.leafIds());
        };
    }

    private Uni<Reading> archiveBacklog() {
        return session.one(
                "SELECT count(*)::float8 FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready'",
                row -> Reading.of(row.getDouble(0)));
    }

    private Reading walRate(double bytes) {
        WalSample before = lastWal;
        WalSample now = new WalSample(bytes, System.nanoTime());
        lastWal = now;
        return Reading.of(before == null ? 0 : (now.bytes() - before.bytes()) * 1e9 / (now.nanos() - before.nanos()));
    }
}
