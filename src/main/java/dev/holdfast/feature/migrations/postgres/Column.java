package dev.holdfast.feature.migrations.postgres;

import org.jspecify.annotations.Nullable;

/**
 * A column, as the catalog describes it.
 *
 * @param type the type as it is written in SQL, with its length or precision
 * @param collation null unless the type has one
 * @param notNull whether the column is {@code NOT NULL} in the table or in any of its partitions
 * @param partitioning whether the column decides which partition a row lies in
 */
public record Column(
        String name,
        int number,
        String type,
        BaseType base,
        @Nullable Collation collation,
        boolean notNull,
        boolean generated,
        boolean partitioning) {

    /**
     * A collation, with its quoted name.
     *
     * @param deterministic whether texts are equal only if their bytes are
     */
    public record Collation(String sql, boolean deterministic) {}

    /** The column's quoted name after {@code row}, which is a qualifier such as {@code NEW.} or the empty string. */
    public String of(String row) {
        return row + SqlText.name(name);
    }
}
