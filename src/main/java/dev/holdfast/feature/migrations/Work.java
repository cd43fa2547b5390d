package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Fault;
import dev.holdfast.feature.migrations.postgres.Session;
import dev.holdfast.feature.migrations.rules.Keyset;
import io.smallrye.mutiny.Uni;
import java.time.Duration;

/** What the steps that read or change rows have in common. */
record Work(Claim claim, Session session, Keyset keyset, Gate gate, MigrationMetrics metrics) {
    /** Below PostgreSQL's deadlock timeout, so that the migration gives way and never the application. */
    static final Duration ROW_LOCK_TIMEOUT = Duration.ofMillis(200);

    /** Runs a statement of the {@link Keyset} as a short transaction of its own. */
    Uni<Keyset.Slice> run(String statement) {
        return run(statement, Duration.ofMillis(tuning().statementTimeoutMs()));
    }

    Uni<Keyset.Slice> run(String statement, Duration timeout) {
        return session.transact(timeout, ROW_LOCK_TIMEOUT, Keyset.PLANNER + statement)
                .map(Keyset.Slice::of);
    }

    /** As {@link Keyset#find}, but asks for fewer rows after each timeout, and fails only if one row is too many. */
    Uni<Keyset.Slice> find(Keyset.Range range, long limit) {
        return run(keyset.find(range, limit))
                .onFailure(failure -> Fault.TIMEOUT.caused(failure) && limit > 1)
                .recoverWithUni(() -> {
                    metrics.failed(claim.migration(), Fault.TIMEOUT);
                    claim.requireWanted();
                    return find(range, Math.max(1, limit / 4));
                });
    }

    Tuning tuning() {
        return claim.migration().tuning();
    }
}
