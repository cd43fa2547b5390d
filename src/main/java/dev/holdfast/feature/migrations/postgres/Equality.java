package dev.holdfast.feature.migrations.postgres;

/** An equality operator with its schema, and the types that it takes on its left and right. */
public record Equality(String left, String operator, String right) {
    static Equality of(BaseType type) {
        BaseType.Operators operators = type.operators();
        return new Equality(operators.operand(), operators.equal(), operators.operand());
    }

    public String between(String leftValue, String rightValue) {
        return Quote.cast(leftValue, left) + " " + operator + " " + Quote.cast(rightValue, right);
    }
}
