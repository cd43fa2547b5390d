package dev.holdfast.feature.migrations.rules;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.Quote;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compares primary keys in the order of their index, with the operators of each column's own type. */
record Key(List<Column> columns) {
    /** Gives the expression for each column of one key. */
    interface Side extends Function<Column, String> {}

    /** The key in a row or a query's result. */
    static Side in(Function<Column, String> value) {
        return column -> column.base().operand(value.apply(column));
    }

    /** The key with this text in each column. No texts at all give nulls, to which no key compares. */
    Side of(List<String> texts) {
        return column ->
                column.base().parse(texts.isEmpty() ? "NULL" : Quote.literal(texts.get(columns.indexOf(column))));
    }

    String equal(Side left, Side right) {
        return equal(columns, left, right).collect(Collectors.joining(" AND "));
    }

    /**
     * The conditions of which exactly one holds if {@code left} is greater, each a range of the index. A comparison of
     * rows takes one operator name for all columns, so there is a condition for each run of columns that share one.
     */
    List<String> greater(Side left, Side right) {
        List<String> conditions = new ArrayList<>();
        int start = 0;
        for (int end = 1; end <= columns.size(); end++) {
            if (end == columns.size() || !greater(end).equals(greater(start))) {
                List<Column> run = columns.subList(start, end);
                String comparison =
                        "(%s) %s (%s)".formatted(Quote.list(run, left), greater(start), Quote.list(run, right));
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
