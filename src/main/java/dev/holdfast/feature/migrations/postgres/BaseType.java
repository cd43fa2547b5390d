package dev.holdfast.feature.migrations.postgres;

/**
 * A column's type without its domains, length or precision. Every name in it is qualified with its schema.
 *
 * @param scalarId for an array, the base type of its elements; otherwise the same as {@code id}
 */
public record BaseType(long id, String sql, long scalarId, Operators operators) {
    /**
     * The operators with which indexes and {@code ORDER BY} compare the type. A bare {@code =} would be looked up on
     * the search path. For an extension's type such as {@code citext}, that could silently find the operator of
     * {@code text}.
     *
     * @param family the operator family, or 0 for the built-in families that serve all arrays, enums, ranges and rows
     * @param operand the type that the operators take, such as {@code text} for {@code varchar}
     */
    public record Operators(long family, long operandId, String operand, String equal, String greater) {}

    public boolean isArray() {
        return id != scalarId;
    }

    /**
     * Casts a value to the type that the operators take. The cast changes no bytes, so an index on the value is still
     * used.
     */
    public String operand(String value) {
        return SqlText.cast(value, operators.operand());
    }

    /** The expression that reads back a text which the type's output function has written. */
    public String parse(String literal) {
        String value = SqlText.cast(literal, sql);
        return id == operators.operandId() ? value : operand(value);
    }
}
