package dev.holdfast.feature.migrations.postgres;

/**
 * A column's type without its domains, length or precision. Its names all have their schema.
 *
 * @param scalarId the type of an array's elements, likewise without domains, or else {@code id}
 */
public record BaseType(long id, String sql, long scalarId, Operators operators) {
    /**
     * How the type's indexes and {@code ORDER BY} compare it. A bare {@code =} would be looked up on the search path,
     * and for an extension's type such as {@code citext} could silently be that of {@code text}.
     *
     * @param family their operator family, or 0 for the built-in ones that serve all arrays, enums, ranges and rows
     * @param operand the type that they take, such as {@code text} for {@code varchar}
     */
    public record Operators(long family, long operandId, String operand, String equal, String greater) {}

    public boolean isArray() {
        return id != scalarId;
    }

    /** The value as the operators take it. The cast changes no bytes, so an index on the value still serves. */
    public String operand(String value) {
        return Quote.cast(value, operators.operand());
    }

    /** Reads what the type's output function has written. */
    public String parse(String literal) {
        String value = Quote.cast(literal, sql);
        return id == operators.operandId() ? value : operand(value);
    }
}
