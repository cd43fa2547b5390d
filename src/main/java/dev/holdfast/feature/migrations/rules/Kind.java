package dev.holdfast.feature.migrations.rules;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.postgres.Tables;
import dev.holdfast.model.EnumLabels;
import io.smallrye.mutiny.Uni;

/** The kinds of migration. */
public enum Kind {
    SINGLE_SHARDING_KEY,
    COPY_COLUMN,
    BACKFILL_FROM_PARENT;

    /** Checks the arguments against the catalog. */
    public Uni<Rule> rule(Tables tables, Table table, Arguments arguments) {
        return switch (this) {
            case SINGLE_SHARDING_KEY -> Uni.createFrom().item(() -> SingleShardingKey.of(table, arguments));
            case COPY_COLUMN -> CopyColumn.of(tables, table, arguments);
            case BACKFILL_FROM_PARENT -> BackfillFromParent.of(tables, table, arguments);
        };
    }

    /** Whether it ends in a constraint. */
    public boolean tightens() {
        return this == SINGLE_SHARDING_KEY;
    }

    @JsonValue
    public String label() {
        return EnumLabels.of(this);
    }
}
