package dev.holdfast.migrations.rules;

import dev.holdfast.migrations.postgres.Column;
import dev.holdfast.migrations.postgres.Table;
import dev.holdfast.migrations.postgres.Tables;
import dev.holdfast.problem.Input;
import io.smallrye.mutiny.Uni;
import java.util.List;

/** Makes one column equal to another, converting as an assignment does. */
record CopyColumn(Column from, Column to) implements Rule {
    private static final String TO = "arguments.to";

    static Uni<Rule> of(Tables tables, Table table, Arguments arguments) {
        arguments.allowOnly("from", "to");
        Column from = table.source("arguments.from", arguments.from());
        Column to = table.destination(TO, arguments.to());
        if (from.equals(to)) {
            throw Input.invalid(TO, "must differ from arguments.from");
        }
        if (to.notNull() && !from.notNull()) {
            throw Input.invalid(TO, "names " + to.name() + ", which is NOT NULL while " + from.name() + " is not");
        }
        return tables.convertsImmutably(from, to).map(immutable -> {
            if (!immutable) {
                throw Input.invalid(
                        TO, "is %s, and converting %s to it depends on the session".formatted(to.type(), from.type()));
            }
            return new CopyColumn(from, to);
        });
    }

    /** The cast makes a value that was rounded on its way count as copied. The type json has no equality. */
    @Override
    public String candidate(String row) {
        String comparable = to.type().equals("json") ? "::text" : "";
        return "%s%s IS DISTINCT FROM CAST(%s AS %s)%s"
                .formatted(to.of(row), comparable, from.of(row), to.type(), comparable);
    }

    @Override
    public List<Change> changes(String row) {
        return List.of(new Change(to, from.of(row), "true"));
    }
}
