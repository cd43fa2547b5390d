package dev.holdfast.feature.migrations.rules;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.TableInspector;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/**
 * What a migration does to one row, as SQL expressions. The batches, the guard trigger, the temporary index and the
 * search for remaining rows are all generated from the rule, so they cannot disagree. Applying a rule twice must give
 * the same row as applying it once.
 *
 * <p>Each parameter {@code row} is a qualifier for column names, such as {@code NEW.}, or the empty string.
 */
public interface RowRule {
    /**
     * A column and its new value. The condition {@code differs} holds for a candidate whose current value is another.
     */
    record Change(Column column, String value, String differs) {}

    /**
     * The condition for a candidate, which is a row that needs the change. It must be immutable and read only the row,
     * so that it can be indexed.
     */
    String candidate(String row);

    List<Change> changes(String row);

    default List<Column> changedColumns() {
        return changes("").stream().map(Change::column).toList();
    }

    /** Columns in which two rows are sure to be equal if they get equal new values. Empty if none are known. */
    default Uni<List<Column>> equalWithNewValue(TableInspector tables) {
        return just(List.of());
    }

    /**
     * The condition for a candidate that can be changed. Any other candidate, such as a row without a parent, is
     * unmatched.
     */
    default String matched(String row) {
        return "true";
    }

    default boolean readsOtherTables() {
        return false;
    }

    /** How the new value is converted, if the rule assigns one column's value to another. */
    default Optional<ColumnConversion> conversion() {
        return Optional.empty();
    }

    /** The columns that lose their values. */
    default List<Column> cleared() {
        return List.of();
    }

    /** The columns of which exactly one is set in the end. The list is empty unless the rule clears columns. */
    default List<Column> exclusive() {
        return List.of();
    }
}
