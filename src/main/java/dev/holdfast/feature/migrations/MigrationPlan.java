package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Dependent;
import dev.holdfast.feature.migrations.postgres.HoldReason;
import dev.holdfast.feature.migrations.state.MigrationStep;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a dry run: what a migration would do.
 *
 * @param statementsOmitted how many statements are left out because they repeat a listed one for another partition or
 *     constraint
 * @param estimatedRowsByColumn how many rows would get a new value in each column
 * @param dependents at most 100 of the {@code dependentsTotal}, beginning with those that are not acknowledged
 * @param unacknowledged the names of the listed dependents that would block the start
 */
@RegisterForReflection(registerFullHierarchy = true)
@Schema(name = "Plan")
public record MigrationPlan(
        List<PlannedStatement> statements,
        int statementsOmitted,
        long estimatedRows,
        Map<String, Long> estimatedRowsByColumn,
        List<Dependent> dependents,
        long dependentsTotal,
        List<String> unacknowledged,
        @Nullable HoldReason hold,
        List<HoldReason> warnings) {

    /** One statement, and the step that runs it. */
    public record PlannedStatement(MigrationStep step, String sql) {}
}
