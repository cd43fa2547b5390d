package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Hold;
import dev.holdfast.feature.migrations.rules.Arguments;
import dev.holdfast.feature.migrations.rules.Kind;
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
        Kind kind,
        Arguments arguments,
        State state,

        @Schema(description = "The step that is running or comes next.") @Nullable
        Step step,

        @Schema(description = "All steps that are left, in order.")
        List<Step> steps,

        @Schema(description = "The node that is working on it now.") @Nullable
        String node,

        @Schema(description = "From 0 to 1.") double progress,

        @Schema(description = "The rows that needed the change when the index was built.") @Nullable
        Long rowsTotal,

        long rowsChanged,
        long rowsUnmatched,
        @Nullable Long etaSeconds,
        @Nullable Hold hold,

        @Schema(description = "The signals that cannot be read, and why.")
        List<Hold> warnings,

        @Nullable String lastError,
        @Nullable Instant lastErrorAt,

        @Schema(description = "Whether the guard trigger is in place.")
        boolean guarded,

        Tightening tightening,
        int batchSize,
        @Schema(description = "As it has tuned itself.") int subBatchSize,
        int maxSubBatchSize,
        int pauseMs,
        int statementTimeoutMs,
        Map<String, Long> limits,
        Instant createdAt) {

    static MigrationView of(Migration migration) {
        Migration.Subject subject = migration.subject();
        Lifecycle lifecycle = migration.lifecycle();
        Migration.Trouble trouble = migration.trouble();
        Tuning tuning = migration.tuning();
        return new MigrationView(
                migration.id(),
                subject.database(),
                subject.schema(),
                subject.table(),
                subject.kind(),
                subject.arguments(),
                lifecycle.state(),
                lifecycle.steps().isEmpty() ? null : lifecycle.steps().get(0),
                lifecycle.steps(),
                migration.node(),
                migration.fractionDone(),
                migration.progress().total(),
                migration.progress().changed(),
                migration.progress().unmatched(),
                migration.etaSeconds(),
                trouble.hold(),
                trouble.warnings(),
                trouble.lastError(),
                trouble.lastErrorAt(),
                lifecycle.guarded(),
                lifecycle.tightening(),
                tuning.batchSize(),
                tuning.subBatchSize(),
                tuning.maxSubBatchSize(),
                tuning.pauseMs(),
                tuning.statementTimeoutMs(),
                tuning.limits(),
                migration.createdAt());
    }
}
