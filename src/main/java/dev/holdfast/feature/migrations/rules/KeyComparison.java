package dev.holdfast.feature.migrations.rules;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.SqlText;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Builds SQL that compares primary keys in the order of their index. It uses the operators of each column's own type.
 */
record KeyComparison(List<Column> columns) {
    /** One side of a comparison. It gives the expression for each column of the key. */
    interface Side extends Function<Column, String> {}

    /** The key of a row in a table or in a query's result. */
    static Side in(Function<Column, String> value) {
        return column -> column.base().operand(value.apply(column));
    }

    /** A literal key, with one text for each column. An empty list gives a key of nulls, which matches nothing. */
    Side of(List<String> texts) {
        return column ->
                column.base().parse(texts.isEmpty() ? "NULL" : SqlText.literal(texts.get(columns.indexOf(column))));
    }

    String equal(Side left, Side right) {
        return equal(columns, left, right).collect(Collectors.joining(" AND "));
    }

    /**
     * Returns conditions of which exactly one holds if {@code left} is greater. Each of them is one range of the index.
     * SQL's row comparison takes a single operator for all columns, so each run of columns that share an operator needs
     * its own condition.
     */
    List<String> greater(Side left, Side right) {
        List<String> conditions = new ArrayList<>();
        int start = 0;
        for (int end = 1; end <= columns.size(); end++) {
            if (end == columns.size() || !greater(end).equals(greater(start))) {
                List<Column> run = columns.subList(start, end);
                String comparison =
                        "(%s) %s (%s)".formatted(SqlText.list(run, left), greater(start), SqlText.list(run, right));
                conditions.add(Stream.concat(equal(columns.subList(0, start), left, right), Stream.of(comparison))
                        .collect(Collectors.joining(" AND ")));
                start = end;
            }
        }
        return conditions;
    }

    private String greater(int position) {
        return columns.get(position).base().operators().greater();
    }

    private static Stream<String> equal(List<Column> some, Side left, Side right) {
        return some.stream()
                .map(column ->
                        left.apply(column) + " " + column.base().operators().equal() + " " + right.apply(column));
    }
}
