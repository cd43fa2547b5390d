package dev.holdfast.feature.migrations.rules;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.postgres.TableInspector;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * The rule that fills a null column from the matching row of another table. It tests for null with {@code IS DISTINCT
 * FROM}, because {@code IS NULL} would test the fields of a composite value.
 *
 * @param fill the conversion from the parent's column to the column that is filled
 */
record BackfillFromParent(ColumnConversion fill, ParentJoin join) implements RowRule {
    private static final String COLUMN = "arguments.column";

    static Uni<RowRule> of(TableInspector tables, Table table, RuleArguments arguments) {
        arguments.allowOnly("column", "parent_table", "parent_column", "on");
        Column column = table.destination(COLUMN, arguments.column());
        return tables.readable("arguments.parent_table", arguments.parentTable())
                .chain(parent -> withParent(tables, table, column, parent, arguments))
                .map(rule -> rule.requireIndependentOfItsResult(table));
    }

    private static Uni<BackfillFromParent> withParent(
            TableInspector tables, Table table, Column column, Table parent, RuleArguments arguments) {
        Column source = parent.column("arguments.parent_column", arguments.parentColumn());
        return ParentJoin.of(tables, table, parent, arguments.on())
                .chain(join -> ColumnConversion.of(tables.types(), COLUMN, source, column)
                        .map(fill -> new BackfillFromParent(fill, join)));
    }

    @Override
    public String candidate(String row) {
        return fill.to().of(row) + " IS NOT DISTINCT FROM NULL";
    }

    @Override
    public List<Change> changes(String row) {
        return List.of(new Change(fill.to(), join.lookUp(fill.from(), row), matched(row)));
    }

    @Override
    public String matched(String row) {
        return join.lookUp(fill.from(), row) + " IS DISTINCT FROM NULL";
    }

    @Override
    public boolean readsOtherTables() {
        return true;
    }

    /** If no two parents have the same value, then rows that get the same value have the same parent. */
    @Override
    public Uni<List<Column>> equalWithNewValue(TableInspector tables) {
        return tables.isUnique(join.parent(), List.of(fill.from()))
                .map(unique -> unique && !fill.canFail() ? join.equalInSiblings() : List.of());
    }

    @Override
    public Optional<ColumnConversion> conversion() {
        return Optional.of(fill);
    }

    /** If the lookup read the column that is filled, the result would depend on the order in which rows are filled. */
    private RowRule requireIndependentOfItsResult(Table table) {
        boolean ownParent = !Collections.disjoint(table.leaves(), join.parent().leaves());
        String name = fill.to().name();
        boolean readInParent = fill.from().name().equals(name)
                || join.pairs().stream().anyMatch(pair -> pair.theirs().name().equals(name));
        if ((ownParent && readInParent)
                || join.pairs().stream().anyMatch(pair -> pair.own().equals(fill.to()))) {
            throw Input.invalid(COLUMN, "names " + name + ", which the search for its value reads as well");
        }
        return this;
    }
}
