package dev.holdfast.feature.migrations.rules;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.postgres.TableInspector;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;

/** The rule that gives one column the value of another. It converts the value as an assignment does. */
record CopyColumn(ColumnConversion copy) implements RowRule {
    private static final String TO = "arguments.to";

    static Uni<RowRule> of(TableInspector tables, Table table, RuleArguments arguments) {
        arguments.allowOnly("from", "to");
        Column from = table.source("arguments.from", arguments.from());
        Column to = table.destination(TO, arguments.to());
        if (from.equals(to)) {
            throw Input.invalid(TO, "must differ from arguments.from");
        }
        if (to.notNull() && !from.notNull()) {
            throw Input.invalid(TO, "names " + to.name() + ", which is NOT NULL while " + from.name() + " is not");
        }
        return ColumnConversion.of(tables.types(), TO, from, to).map(CopyColumn::new);
    }

    /**
     * Compares the stored bytes, and does not use {@code =}. A type may have no such operator, as json has none. Or the
     * operator may hold between different values: 1.0 and 1.00, a day and 24 hours, two boxes of the same area. A row
     * whose value is too long counts as a candidate, so that writing it fails.
     */
    @Override
    public String candidate(String row) {
        String value = copy.from().of(row);
        String orWrongLength =
                copy.wrongLength(value).map(wrong -> " OR " + wrong).orElse("");
        return "(NOT pg_catalog.record_image_eq(ROW(%s), ROW(%s))%s)"
                .formatted(copy.to().of(row), copy.result(value), orWrongLength);
    }

    @Override
    public List<Change> changes(String row) {
        return List.of(new Change(copy.to(), copy.from().of(row), "true"));
    }

    @Override
    public Uni<List<Column>> equalWithNewValue(TableInspector tables) {
        return just(copy.canFail() ? List.of() : List.of(copy.from()));
    }

    @Override
    public Optional<ColumnConversion> conversion() {
        return Optional.of(copy);
    }
}
