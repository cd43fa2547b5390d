package dev.holdfast.migrations.rules;

import static dev.holdfast.db.Unis.just;

import dev.holdfast.migrations.postgres.Column;
import dev.holdfast.migrations.postgres.Tables;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/**
 * What a migration does to one row, as SQL expressions. The batches, the guard trigger, the index and the proof are all
 * made from it, so they cannot disagree. Applying it twice must give what applying it once gives. Each {@code row} is a
 * qualifier such as {@code NEW.}, or the empty string.
 */
public interface Rule {
    /** A column and its new value. {@code differs} is true for a candidate that has another now. */
    record Change(Column column, String value, String differs) {}

    /** True for rows that need the change. It reads only the row and is immutable, so that it can be indexed. */
    String candidate(String row);

    List<Change> changes(String row);

    default List<Column> changedColumns() {
        return changes("").stream().map(Change::column).toList();
    }

    /** Columns in which two rows are sure to be equal if they get equal new values. Empty if none are known. */
    default Uni<List<Column>> equalWithNewValue(Tables tables) {
        return just(List.of());
    }

    /** True for candidates that can be changed. The others are unmatched. */
    default String matched(String row) {
        return "true";
    }

    default boolean readsOtherTables() {
        return false;
    }

    /** How the value of its one change is converted, if that comes from another column. */
    default Optional<Conversion> conversion() {
        return Optional.empty();
    }

    /** The columns that lose their values. */
    default List<Column> cleared() {
        return List.of();
    }

    /** The columns of which exactly one is set in the end. */
    default List<Column> exclusive() {
        return List.of();
    }
}
