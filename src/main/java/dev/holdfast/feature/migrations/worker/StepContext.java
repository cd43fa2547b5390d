package dev.holdfast.feature.migrations.worker;

import dev.holdfast.feature.migrations.postgres.SqlErrorKind;
import dev.holdfast.feature.migrations.postgres.TargetHealth;
import dev.holdfast.feature.migrations.postgres.TargetSession;
import dev.holdfast.feature.migrations.rules.KeysetSql;
import dev.holdfast.feature.migrations.rules.KeysetSql.KeyRange;
import dev.holdfast.feature.migrations.rules.KeysetSql.Slice;
import dev.holdfast.feature.migrations.rules.RuleArguments;
import dev.holdfast.feature.migrations.state.Migration;
import dev.holdfast.feature.migrations.state.PaceSettings;
import dev.holdfast.feature.migrations.state.StepClaim;
import dev.holdfast.platform.async.Loops;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.function.Supplier;

/** What a step needs in order to read or change the rows of its table. */
record StepContext(
        StepClaim claim,
        TargetSession session,
        KeysetSql keyset,
        StepThrottle throttle,
        SubBatchSizer sizer,
        MigrationMetrics metrics) {
    /** Reads the catalog anew for each attempt, because the table may have changed since the migration was accepted. */
    static Uni<StepContext> prepare(StepClaim claim, TargetSession session, MigrationMetrics metrics) {
        Migration migration = claim.migration();
        RuleArguments arguments = migration.definition().arguments();
        return KeysetSql.resolve(session, migration.ddl().tableSql(), migration.kind(), arguments)
                .map(keyset -> {
                    StepThrottle throttle = new StepThrottle(claim, new TargetHealth(session, keyset.table()));
                    return new StepContext(claim, session, keyset, throttle, new SubBatchSizer(), metrics);
                });
    }

    /** Runs the statement again and again for as long as it returns true. Each run waits for the throttle first. */
    Uni<Void> repeatPaced(Supplier<Uni<? extends Boolean>> statement) {
        return Loops.repeatWhile(() -> throttle.await().chain(statement), more -> more);
    }

    /** Runs a statement of the {@link KeysetSql} as a transaction of its own. */
    Uni<Slice> run(String statement, Duration timeout) {
        return session.transact(timeout, KeysetSql.ROW_LOCK_TIMEOUT, KeysetSql.PLANNER_SETTINGS + statement)
                .map(Slice::of);
    }

    Uni<Slice> highestKey() {
        return run(keyset.highestKey(), TargetSession.UNLIMITED);
    }

    /** Makes the batches start from the first key, and end at the key that is highest now. */
    Uni<?> startPass() {
        return highestKey().chain(highest -> claim.startPass(highest.last()));
    }

    /**
     * Runs {@link KeysetSql#find}. It asks for fewer rows after each timeout, and fails only if one row is too many.
     */
    Uni<Slice> find(KeyRange range, long limit) {
        return run(keyset.find(range, limit), pace().statementTimeout())
                .onFailure(failure -> SqlErrorKind.TIMEOUT.caused(failure) && limit > 1)
                .recoverWithUni(() -> {
                    countFailure(SqlErrorKind.TIMEOUT);
                    claim.requireWanted();
                    return find(range, Math.max(1, limit / 4));
                });
    }

    void countFailure(SqlErrorKind kind) {
        metrics.countFailure(migration(), kind);
    }

    Migration migration() {
        return claim.migration();
    }

    PaceSettings pace() {
        return migration().pace();
    }
}
