package dev.holdfast.feature.migrations.postgres;

import org.jspecify.annotations.Nullable;

/**
 * A column, as the catalog has it.
 *
 * @param type as it is written in SQL, with its length or precision
 * @param collation null unless its type has one
 * @param notNull whether it is {@code NOT NULL}, be it only in one partition
 * @param partitioning whether it decides which partition a row lies in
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

    /** Its quoted name after {@code row}, a qualifier such as {@code NEW.} or the empty string. */
    public String of(String row) {
        return row + Quote.name(name);
    }
}
