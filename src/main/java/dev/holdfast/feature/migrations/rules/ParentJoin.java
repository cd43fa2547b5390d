package dev.holdfast.feature.migrations.rules;

import static dev.holdfast.platform.async.Unis.failIf;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.EqualityOperator;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.postgres.TableInspector;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a row finds its parent, of which it has at most one. Text is compared in the parent's collation, as it is in the
 * parent's unique index.
 */
record ParentJoin(Table parent, List<Pair> pairs) {
    private static final String ON = "arguments.on";
    private static final int MAX_PAIRS = 32;

    /** A column of the row, and the parent's column that equals it. */
    record Pair(Column own, Column theirs, EqualityOperator equality) {
        String condition(String row) {
            Column.Collation collation = theirs.collation();
            return equality.between(theirs.of("parent."), own.of(row))
                    + (collation == null ? "" : " COLLATE " + collation.sql());
        }
    }

    static Uni<ParentJoin> of(TableInspector tables, Table table, Table parent, @Nullable Map<String, String> given) {
        Map<String, String> names = Input.required(ON, given);
        if (names.isEmpty() || names.size() > MAX_PAIRS) {
            throw Input.invalid(ON, "must pair between 1 and " + MAX_PAIRS + " columns with the parent's");
        }
        Map<Column, Column> on = new TreeMap<>(Comparator.comparingInt(Column::number));
        names.forEach((own, theirs) -> on.put(table.source(ON, own), parent.column(ON, theirs)));
        if (on.size() < names.size()) {
            throw Input.invalid(ON, "must not name a column twice");
        }
        List<Pair> pairs = new ArrayList<>();
        String ambiguous = "must cover a unique index of " + parent.name() + ", or a row could have two parents."
                + " An index does not count if it is partial or deferrable, if it compares differently from its columns,"
                + " or if the table has children by inheritance";
        return Loops.each(on.entrySet(), columns -> pair(tables, columns).invoke(pairs::add))
                .chain(() -> tables.isUnique(parent, on.values()))
                .chain(unique -> failIf(!unique, () -> Input.invalid(ON, ambiguous)))
                .replaceWith(() -> new ParentJoin(parent, pairs));
    }

    /** The expression for a column of the row's parent. It is null if there is no parent. */
    String lookUp(Column column, String row) {
        String match = pairs.stream().map(pair -> pair.condition(row)).collect(Collectors.joining(" AND "));
        return "(SELECT %s FROM %s parent WHERE %s)".formatted(column.of("parent."), parent.sql(), match);
    }

    /**
     * The columns in which two rows with the same parent are sure to be equal. Those have the type and collation of the
     * parent's column.
     */
    List<Column> equalInSiblings() {
        return pairs.stream()
                .filter(pair -> pair.own().base().equals(pair.theirs().base()))
                .filter(pair ->
                        Objects.equals(pair.own().collation(), pair.theirs().collation()))
                .map(Pair::own)
                .toList();
    }

    private static Uni<Pair> pair(TableInspector tables, Map.Entry<Column, Column> columns) {
        Column own = columns.getKey();
        Column theirs = columns.getValue();
        String pairs = "pairs %s (%s) with %s (%s)".formatted(own.name(), own.type(), theirs.name(), theirs.type());
        Column.Collation collation = own.collation();
        if (collation != null && !collation.deterministic() && !collation.equals(theirs.collation())) {
            throw Input.invalid(
                    ON, pairs + ", but only the first has the nondeterministic collation " + collation.sql());
        }
        String inexact = pairs + ", which have no equality that is exact and the same in every session";
        return tables.types()
                .equality(theirs.base(), own.base())
                .map(found -> new Pair(own, theirs, found.orElseThrow(() -> Input.invalid(ON, inexact))));
    }
}
