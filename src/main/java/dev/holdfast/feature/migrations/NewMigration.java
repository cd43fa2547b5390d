package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.rules.RuleArguments;
import dev.holdfast.feature.migrations.state.PaceSettings;
import dev.holdfast.feature.migrations.state.PaceSettings.PaceChange;
import dev.holdfast.platform.errors.Input;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The request to start a migration, or to see its plan.
 *
 * @param acknowledge the names of the dependents that the operator has dealt with
 */
public record NewMigration(
        @Schema(required = true) @Nullable String database,
        @Schema(required = true) @Nullable String table,
        @Schema(required = true) @Nullable String kind,
        @Nullable RuleArguments arguments,
        @Nullable List<String> acknowledge,
        @Nullable Boolean dryRun,
        @Nullable Long batchSize,
        @Nullable Long subBatchSize,
        @Nullable Long maxSubBatchSize,
        @Nullable Long pauseMs,
        @Nullable Long statementTimeoutMs,
        @Nullable Map<String, @Nullable Long> limits) {

    PaceSettings pace() {
        return PaceSettings.DEFAULT.with(
                new PaceChange(batchSize, subBatchSize, maxSubBatchSize, pauseMs, statementTimeoutMs, limits));
    }

    List<String> acknowledged() {
        List<String> names = acknowledge == null ? List.of() : acknowledge;
        return names.stream().map(name -> Input.line("acknowledge", name, 255)).toList();
    }
}
