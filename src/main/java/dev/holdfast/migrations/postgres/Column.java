package dev.holdfast.migrations.postgres;

/**
 * A column, as the catalog has it.
 *
 * @param type as it is written in SQL, with its length or precision
 * @param partitioning whether it decides which partition a row lies in
 */
public record Column(
        String name, int number, String type, long typeId, boolean notNull, boolean generated, boolean partitioning) {

    /** Its quoted name after {@code row}, a qualifier such as {@code NEW.} or the empty string. */
    public String of(String row) {
        return row + Quote.name(name);
    }
}
