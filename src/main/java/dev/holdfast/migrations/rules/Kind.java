package dev.holdfast.migrations.rules;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.migrations.postgres.Table;
import dev.holdfast.migrations.postgres.Tables;
import dev.holdfast.problem.Labels;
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
        return Labels.of(this);
    }
}
