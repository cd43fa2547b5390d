package dev.holdfast.feature.migrations.rules;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.SqlText;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.platform.errors.Input;
import java.util.List;
import java.util.Set;

/** The rule that keeps the first sharding key that is set, and clears the others. */
record SingleShardingKey(List<Column> exclusive) implements RowRule {
    private static final String FIELD = "arguments.keys";
    private static final int MAX_KEYS = 32;

    static RowRule of(Table table, RuleArguments arguments) {
        arguments.allowOnly("keys");
        List<String> names = Input.required(FIELD, arguments.keys());
        if (names.size() < 2 || names.size() > MAX_KEYS) {
            throw Input.invalid(FIELD, "must name between 2 and " + MAX_KEYS + " columns");
        }
        SingleShardingKey rule = new SingleShardingKey(
                names.stream().map(name -> table.source(FIELD, name)).toList());
        if (Set.copyOf(rule.exclusive()).size() < names.size()) {
            throw Input.invalid(FIELD, "must not name a column twice");
        }
        for (Column column : rule.cleared()) {
            if (table.destination(FIELD, column.name()).notNull()) {
                throw Input.invalid(FIELD, "names " + column.name() + ", which is NOT NULL and cannot be cleared");
            }
        }
        return rule;
    }

    static String keysSet(List<Column> keys, String row) {
        return "pg_catalog.num_nonnulls(" + SqlText.list(keys, key -> key.of(row)) + ")";
    }

    @Override
    public String candidate(String row) {
        return keysSet(exclusive, row) + " > 1";
    }

    @Override
    public List<Change> changes(String row) {
        return cleared().stream().map(key -> clear(key, row)).toList();
    }

    @Override
    public List<Column> cleared() {
        return exclusive.subList(1, exclusive.size());
    }

    private Change clear(Column key, String row) {
        String earlier = keysSet(exclusive.subList(0, exclusive.indexOf(key)), row);
        String value = "CASE WHEN %s = 0 THEN %s END".formatted(earlier, key.of(row));
        return new Change(key, value, "%s > 0 AND %s IS DISTINCT FROM NULL".formatted(earlier, key.of(row)));
    }
}
