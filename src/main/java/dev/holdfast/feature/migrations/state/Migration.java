package dev.holdfast.feature.migrations.state;

import dev.holdfast.feature.migrations.postgres.HoldReason;
import dev.holdfast.feature.migrations.postgres.TargetHealth.HealthReport;
import dev.holdfast.feature.migrations.rules.MigrationDdl;
import dev.holdfast.feature.migrations.rules.MigrationKind;
import dev.holdfast.feature.migrations.rules.RuleArguments;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of the table {@code migrations}.
 *
 * @param bound the highest key that the batches visit, or null if the table was empty
 * @param position the key at which the newest batch ends, or up to which the rows have been checked
 * @param node the node that holds an unexpired claim
 */
public record Migration(
        long id,
        Definition definition,
        PaceSettings pace,
        MigrationLifecycle lifecycle,
        @Nullable List<String> bound,
        @Nullable List<String> position,
        BatchProgress progress,
        Obstacles obstacles,
        @Nullable String node,
        Instant createdAt) {

    /** What a migration does, and to which table. */
    public record Definition(
            String database, String schema, String table, MigrationKind kind, RuleArguments arguments) {}

    /**
     * What is keeping a migration from going on, and the latest error.
     *
     * @param attempts how often the current step has been tried without success
     * @param failures how many of those attempts ended in an error, and not in a wait
     */
    public record Obstacles(
            HealthReport health,
            @Nullable String lastError,
            @Nullable Instant lastErrorAt,
            int attempts,
            int failures) {}

    public MigrationDdl ddl() {
        return new MigrationDdl(id, createdAt, definition.schema(), definition.table());
    }

    public String database() {
        return definition.database();
    }

    public MigrationKind kind() {
        return definition.kind();
    }

    public MigrationState state() {
        return lifecycle.state();
    }

    public @Nullable HoldReason hold() {
        return obstacles.health().hold();
    }

    /** The pause between statements. A migration that is finalizing makes none. */
    public int pauseMs() {
        return state() == MigrationState.FINALIZING ? 0 : pace.pauseMs();
    }

    public double fractionDone() {
        return progress.fraction(
                state() != MigrationState.CANCELLED && !lifecycle.steps().contains(MigrationStep.RUN_BATCHES));
    }

    /** The time that the batches still need. It is null unless they are running right now. */
    public @Nullable Long etaSeconds() {
        return lifecycle.isDue(MigrationStep.RUN_BATCHES) && node != null && hold() == null
                ? progress.secondsLeft(pace.subBatchSize() * 1000.0 / pauseMs())
                : null;
    }
}
