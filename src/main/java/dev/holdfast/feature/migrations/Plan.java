package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Dependent;
import dev.holdfast.feature.migrations.postgres.Hold;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a migration would do.
 *
 * @param statementsOmitted how many are left out, because they repeat a listed one for another partition or constraint
 * @param estimatedRowsByColumn how many rows would get another value in each column
 * @param dependents at most 100 of {@code dependentsTotal}, beginning with those that are not acknowledged
 * @param unacknowledged those of them that would block the start
 */
@RegisterForReflection(registerFullHierarchy = true)
public record Plan(
        List<PlannedStatement> statements,
        int statementsOmitted,
        long estimatedRows,
        Map<String, Long> estimatedRowsByColumn,
        List<Dependent> dependents,
        long dependentsTotal,
        List<String> unacknowledged,
        @Nullable Hold hold,
        List<Hold> warnings) {

    /** One statement, and the step that runs it. */
    public record PlannedStatement(Step step, String sql) {}
}
