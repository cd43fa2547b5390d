package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.Session;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.rules.Ddl;
import dev.holdfast.feature.migrations.rules.Keyset;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Refuses a table whose rules or triggers would redirect a batch or undo the guard's work, which no trial need show. */
final class Interference {
    private static final String UPDATE_RULE = """
            SELECT rulename::text FROM pg_rewrite
            WHERE ev_class = $1::bigint::oid AND ev_type = '2' AND ev_enabled IN ('O', 'A') ORDER BY 1 LIMIT 1
            """;

    /** The bits of the type are: 1 for each row, 2 before, 4 insert, 16 update. */
    private static final String LATE_TRIGGERS = """
            SELECT DISTINCT tgname::text, CASE WHEN proname ~ '^holdfast_[0-9]+_[0-9a-f]+_guard$' THEN prosrc END
            FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid
            WHERE tgrelid::bigint = ANY ($1::bigint[] || $2::bigint) AND tgtype & 3 = 3 AND tgtype & 20 <> 0
              AND tgenabled IN ('O', 'A') AND tgname > 'zz_holdfast_'
            ORDER BY 1
            """;

    /** A trigger that fires about when the guard does. It has a {@code guardBody} if it is another migration's. */
    private record Trigger(String name, @Nullable String guardBody) {}

    private final Table table;
    private final String guard;
    private final String body;

    Interference(Keyset keyset, Ddl ddl) {
        this.table = keyset.table();
        this.body = Ddl.guardBody(keyset.rule());
        this.guard = ddl.guardTrigger();
    }

    Uni<?> refuse(Session session) {
        return session.list(UPDATE_RULE, row -> row.getString(0), table.id())
                .invoke(rules -> rules.forEach(this::refuseRule))
                .chain(() -> session.list(
                        LATE_TRIGGERS,
                        row -> new Trigger(row.getString(0), row.getString(1)),
                        table.leafIds(),
                        table.id()))
                .invoke(triggers -> triggers.forEach(this::check));
    }

    private void refuseRule(String rule) {
        throw Input.invalid(
                "table",
                "%s has the rule %s, which would rewrite the updates of a batch. Disable it, or make it a trigger"
                        .formatted(table.name(), rule));
    }

    /** Triggers fire in the order of their names. */
    private void check(Trigger other) {
        boolean later = other.name().compareTo(guard) > 0;
        String otherBody = other.guardBody();
        if (otherBody == null && later) {
            throw Input.invalid(
                    "table",
                    "%s has the trigger %s, which would fire after the guard and could undo its work. Rename it to sort before zz_holdfast"
                            .formatted(table.name(), other.name()));
        }
        if (otherBody != null && (later ? undoes(otherBody, body) : undoes(body, otherBody))) {
            throw Input.invalid(
                    "table",
                    "%s still has the guard %s, which applies another rule to one of these columns. Drop that migration's guard first"
                            .formatted(table.name(), other.name()));
        }
    }

    /** Whether the second guard to fire sets a column that the first has read or set. */
    private boolean undoes(String second, String first) {
        Predicate<Column> shared =
                column -> second.contains(Ddl.assignmentTo(column)) && first.contains(column.of("NEW."));
        return !second.equals(first) && table.columns().stream().anyMatch(shared);
    }
}
