package dev.holdfast.migrations.rules;

import dev.holdfast.migrations.postgres.Column;
import dev.holdfast.migrations.postgres.Table;
import dev.holdfast.migrations.postgres.Tables;
import dev.holdfast.problem.Input;
import io.smallrye.mutiny.Uni;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Fills a null column from the matching row of another table.
 *
 * @param on from each column of the row to the parent's column that equals it
 */
record BackfillFromParent(Column column, Table parent, Column parentColumn, Map<Column, Column> on) implements Rule {
    private static final String ON = "arguments.on";

    static Uni<Rule> of(Tables tables, Table table, Arguments arguments) {
        arguments.allowOnly("column", "parent_table", "parent_column", "on");
        Column column = table.destination("arguments.column", arguments.column());
        Map<String, String> names = Input.required(ON, arguments.on());
        if (names.isEmpty()) {
            throw Input.invalid(ON, "must pair at least one column with one of the parent's");
        }
        return tables.readable("arguments.parent_table", arguments.parentTable())
                .chain(parent -> {
                    Column parentColumn = parent.column("arguments.parent_column", arguments.parentColumn());
                    Map<Column, Column> on = new TreeMap<>(Comparator.comparingInt(Column::number));
                    names.forEach((own, theirs) -> on.put(table.source(ON, own), parent.column(ON, theirs)));
                    return tables.isUnique(parent, on.values()).map(unique -> {
                        if (!unique) {
                            throw Input.invalid(
                                    ON,
                                    "must cover a unique index of " + parent.name()
                                            + ", or a row could have two parents");
                        }
                        return new BackfillFromParent(column, parent, parentColumn, on);
                    });
                });
    }

    @Override
    public String candidate(String row) {
        return column.of(row) + " IS NULL";
    }

    @Override
    public List<Change> changes(String row) {
        return List.of(new Change(column, lookUp(row), matched(row)));
    }

    @Override
    public String matched(String row) {
        return lookUp(row) + " IS NOT NULL";
    }

    @Override
    public boolean readsOtherTables() {
        return true;
    }

    private String lookUp(String row) {
        String match = on.entrySet().stream()
                .map(pair ->
                        pair.getValue().of("parent.") + " = " + pair.getKey().of(row))
                .collect(Collectors.joining(" AND "));
        return "(SELECT %s FROM %s parent WHERE %s)".formatted(parentColumn.of("parent."), parent.sql(), match);
    }
}
