package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.HoldReason;
import dev.holdfast.feature.migrations.rules.MigrationKind;
import dev.holdfast.feature.migrations.rules.RuleArguments;
import dev.holdfast.feature.migrations.state.ConstraintState;
import dev.holdfast.feature.migrations.state.Migration;
import dev.holdfast.feature.migrations.state.Migration.Definition;
import dev.holdfast.feature.migrations.state.Migration.Obstacles;
import dev.holdfast.feature.migrations.state.MigrationLifecycle;
import dev.holdfast.feature.migrations.state.MigrationState;
import dev.holdfast.feature.migrations.state.MigrationStep;
import dev.holdfast.feature.migrations.state.PaceSettings;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A migration, as the API shows it. */
@Schema(name = "Migration")
public record MigrationView(
        long id,
        String database,
        String schema,
        String table,
        MigrationKind kind,
        RuleArguments arguments,
        MigrationState state,

        @Schema(description = "The step that is running or comes next.") @Nullable
        MigrationStep step,

        @Schema(description = "All steps that are left, in order.")
        List<MigrationStep> steps,

        @Schema(description = "The node that is working on it now.") @Nullable
        String node,

        @Schema(description = "From 0 to 1.") double progress,

        @Schema(description = "The rows that needed the change when the index was built.") @Nullable
        Long rowsTotal,

        long rowsChanged,
        long rowsUnmatched,
        @Nullable Long etaSeconds,
        @Nullable HoldReason hold,

        @Schema(description = "The signals that cannot be read, and why.")
        List<HoldReason> warnings,

        @Nullable String lastError,
        @Nullable Instant lastErrorAt,

        @Schema(description = "Whether the guard trigger is in place.")
        boolean guarded,

        ConstraintState tightening,
        int batchSize,
        @Schema(description = "As it has tuned itself.") int subBatchSize,
        int maxSubBatchSize,
        int pauseMs,
        int statementTimeoutMs,
        Map<String, Long> limits,
        Instant createdAt) {

    static MigrationView of(Migration migration) {
        Definition definition = migration.definition();
        MigrationLifecycle lifecycle = migration.lifecycle();
        Obstacles obstacles = migration.obstacles();
        PaceSettings pace = migration.pace();
        return new MigrationView(
                migration.id(),
                definition.database(),
                definition.schema(),
                definition.table(),
                definition.kind(),
                definition.arguments(),
                lifecycle.state(),
                lifecycle.steps().isEmpty() ? null : lifecycle.steps().get(0),
                lifecycle.steps(),
                migration.node(),
                migration.fractionDone(),
                migration.progress().total(),
                migration.progress().changed(),
                migration.progress().unmatched(),
                migration.etaSeconds(),
                obstacles.health().hold(),
                obstacles.health().warnings(),
                obstacles.lastError(),
                obstacles.lastErrorAt(),
                lifecycle.guarded(),
                lifecycle.constraint(),
                pace.batchSize(),
                pace.subBatchSize(),
                pace.maxSubBatchSize(),
                pace.pauseMs(),
                pace.statementTimeoutMs(),
                pace.limits(),
                migration.createdAt());
    }
}
