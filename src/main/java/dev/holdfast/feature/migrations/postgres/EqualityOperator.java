package dev.holdfast.feature.migrations.postgres;

/** An equality operator, qualified with its schema, and the types that it takes on its left and right. */
public record EqualityOperator(String left, String operator, String right) {
    static EqualityOperator of(BaseType type) {
        BaseType.Operators operators = type.operators();
        return new EqualityOperator(operators.operand(), operators.equal(), operators.operand());
    }

    public String between(String leftValue, String rightValue) {
        return SqlText.cast(leftValue, left) + " " + operator + " " + SqlText.cast(rightValue, right);
    }
}
