package dev.holdfast.feature.migrations.postgres;

import dev.holdfast.platform.errors.Input;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table, as the catalog describes it.
 *
 * @param root the quoted name of the top of the table's partition tree, or the table's own name
 * @param key the columns of the primary key, in order
 * @param leaves the tables that hold the rows: the partitions, or the table itself
 */
public record Table(
        long id, String schema, String name, String root, List<Column> columns, List<Column> key, List<Leaf> leaves) {

    /** A table that holds rows, with its quoted name. */
    public record Leaf(long id, String schema, String sql) {}

    public String sql() {
        return SqlText.name(schema, name);
    }

    public Long[] leafIds() {
        return leaves.stream().map(Leaf::id).toArray(Long[]::new);
    }

    public Long[] ownAndLeafIds() {
        return Stream.concat(Stream.of(id), Stream.of(leafIds())).toArray(Long[]::new);
    }

    /** The column that the request's {@code field} names. The letter case may differ if only one column fits. */
    public Column column(String field, @Nullable String given) {
        String wanted = Input.line(field, given, 255);
        List<Column> alike = columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(wanted.strip())
                        || column.name().equals(wanted)
                        || column.of("").equals(wanted))
                .toList();
        return alike.stream()
                .filter(column -> alike.size() == 1 || column.name().equals(wanted))
                .findFirst()
                .orElseThrow(() -> Input.invalid(field, "names " + wanted + ", which is not a column of " + name));
    }

    /** Like {@link #column}, for a column that the guard trigger must be able to read. */
    public Column source(String field, @Nullable String given) {
        Column column = column(field, given);
        if (column.generated()) {
            throw Input.invalid(field, "names " + column.name() + ", a generated column, which a trigger cannot use");
        }
        return column;
    }

    /**
     * Like {@link #column}, for a column that will change. The change must not move a row to another key or partition.
     */
    public Column destination(String field, @Nullable String given) {
        Column column = source(field, given);
        if (key.contains(column) || column.partitioning()) {
            throw Input.invalid(
                    field, "names " + column.name() + ", which is in the primary or partition key and cannot change");
        }
        return column;
    }
}
