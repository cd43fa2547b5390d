package dev.holdfast.feature.migrations.rules;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.just;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.postgres.TableInspector;
import dev.holdfast.model.EnumLabels;
import io.smallrye.mutiny.Uni;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** The kinds of migration. Each has its own {@link RowRule}. */
@Schema(name = "Kind")
public enum MigrationKind {
    SINGLE_SHARDING_KEY,
    COPY_COLUMN,
    BACKFILL_FROM_PARENT;

    /** Checks the arguments against the catalog, and builds the rule. */
    Uni<RowRule> rule(TableInspector tables, Table table, RuleArguments arguments) {
        return switch (this) {
            case SINGLE_SHARDING_KEY -> deferred(() -> just(SingleShardingKey.of(table, arguments)));
            case COPY_COLUMN -> CopyColumn.of(tables, table, arguments);
            case BACKFILL_FROM_PARENT -> BackfillFromParent.of(tables, table, arguments);
        };
    }

    /** Whether the action {@code tighten} applies to this kind. */
    public boolean addsConstraint() {
        return this == SINGLE_SHARDING_KEY;
    }

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
