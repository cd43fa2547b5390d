package dev.holdfast.migrations;

import static dev.holdfast.db.Unis.failIf;
import static dev.holdfast.db.Unis.when;

import dev.holdfast.db.Loops;
import dev.holdfast.migrations.postgres.Column;
import dev.holdfast.migrations.postgres.Session;
import dev.holdfast.migrations.postgres.Table;
import dev.holdfast.migrations.postgres.Tables;
import dev.holdfast.migrations.postgres.UpdateHazards;
import dev.holdfast.migrations.rules.Ddl;
import dev.holdfast.migrations.rules.Keyset;
import dev.holdfast.problem.Input;
import io.smallrye.mutiny.Uni;
import java.util.HashSet;
import java.util.Set;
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

    private final Keyset keyset;
    private final Table table;
    private final String guard;
    private final String body;

    Interference(Keyset keyset, Ddl ddl) {
        this.keyset = keyset;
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

    /**
     * The {@link RowCheck} rolls each sub-batch back, so it cannot see two changed rows of different sub-batches collide.
     * A unique index is therefore accepted only if the table's other indexes prove that they cannot.
     */
    Uni<Void> refuseCollisions(Session session) {
        Tables tables = new Tables(session);
        return keyset.hazards(session)
                .uniqueIndexes()
                .chain(indexes -> Loops.each(indexes, index -> requireNoCollision(tables, index)));
    }

    private Uni<Void> requireNoCollision(Tables tables, UpdateHazards.UniqueIndex index) {
        Set<Column> equal = new HashSet<>(index.columns());
        boolean comparesNewValue = equal.removeAll(keyset.rule().changedColumns());
        return when(
                        comparesNewValue,
                        () -> keyset.rule().equalWithNewValue(tables).invoke(equal::addAll))
                .chain(() -> tables.isUnique(table, equal))
                .chain(unique -> failIf(
                        !unique,
                        () -> Input.invalid(
                                "table",
                                "%s has the unique index or exclusion constraint %s, in which two changed rows could collide. Drop it, and create it again after the migration"
                                        .formatted(table.name(), index.name()))));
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
