package dev.holdfast.feature.migrations;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.TableInspector;
import dev.holdfast.feature.migrations.postgres.TargetSession;
import dev.holdfast.feature.migrations.postgres.UpdateHazards.UniqueIndex;
import dev.holdfast.feature.migrations.rules.KeysetSql;
import dev.holdfast.feature.migrations.rules.MigrationDdl;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Refuses, by name, the objects of a table that would spoil a migration in a way that no trial is sure to show.
 *
 * @param guard the name that the migration's guard trigger would have
 */
record ConflictCheck(TargetSession session, KeysetSql keyset, String guard) {
    private static final String UPDATE_RULE = """
            SELECT rulename::text FROM pg_rewrite
            WHERE ev_class = $1::bigint::oid AND ev_type = '2' AND ev_enabled IN ('O', 'A') ORDER BY 1 LIMIT 1
            """;

    /** In {@code tgtype}, the bit 1 means for each row, 2 means before, 4 insert and 16 update. */
    private static final String LATE_TRIGGERS = """
            SELECT DISTINCT tgname::text, CASE WHEN proname ~ '^holdfast_[0-9]+_[0-9a-f]+_guard$' THEN prosrc END
            FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid
            WHERE tgrelid::bigint = ANY ($1::bigint[]) AND tgtype & 3 = 3 AND tgtype & 20 <> 0
              AND tgenabled IN ('O', 'A') AND tgname > 'zz_holdfast_'
            ORDER BY 1
            """;

    /**
     * A trigger whose name sorts among or after the guards. It has a {@code guardBody} if it is another migration's
     * guard.
     */
    private record LateTrigger(String name, @Nullable String guardBody) {}

    /** Refuses a rule that would redirect a batch, and a trigger that could undo the guard's work. */
    Uni<?> refuseRulesAndTriggers() {
        Object tableIds = keyset.table().ownAndLeafIds();
        return session.list(UPDATE_RULE, row -> row.getString(0), keyset.table().id())
                .invoke(rules -> rules.forEach(this::refuseRule))
                .chain(() -> session.list(
                        LATE_TRIGGERS, row -> new LateTrigger(row.getString(0), row.getString(1)), tableIds))
                .invoke(triggers -> triggers.forEach(this::requireHarmless));
    }

    /**
     * Refuses a unique index in which two changed rows could collide. The check of all rows rolls each sub-batch back,
     * so it cannot see a collision between two sub-batches. An index is therefore accepted only if other unique indexes
     * prove that there is none.
     */
    Uni<Void> refuseCollisions() {
        return keyset.hazards(session).uniqueIndexes().chain(indexes -> Loops.each(indexes, this::requireNoCollision));
    }

    private Uni<Void> requireNoCollision(UniqueIndex index) {
        TableInspector tables = new TableInspector(session);
        Set<Column> equalInCollision = new HashSet<>(index.columns());
        boolean comparesNewValue = equalInCollision.removeAll(keyset.rule().changedColumns());
        String complaint = "has the unique index or exclusion constraint " + index.name()
                + ", in which two changed rows could collide. Drop it, and create it again after the migration";
        Uni<List<Column>> implied = comparesNewValue ? keyset.rule().equalWithNewValue(tables) : just(List.of());
        return implied.invoke(equalInCollision::addAll)
                .chain(() -> tables.isUnique(keyset.table(), equalInCollision))
                .chain(unique -> failIf(!unique, () -> refusal(complaint)));
    }

    private void refuseRule(String rule) {
        throw refusal("has the rule " + rule
                + ", which would rewrite the updates of a batch. Disable it, or make it a trigger");
    }

    /** PostgreSQL fires triggers in the order of their names. */
    private void requireHarmless(LateTrigger other) {
        boolean firesLater = other.name().compareTo(guard) > 0;
        String body = MigrationDdl.guardBody(keyset.rule());
        String otherBody = other.guardBody();
        if (otherBody == null && firesLater) {
            throw refusal(
                    "has the trigger %s, which would fire after the guard and could undo its work. Rename it to sort before zz_holdfast"
                            .formatted(other.name()));
        }
        if (otherBody != null && (firesLater ? undoes(otherBody, body) : undoes(body, otherBody))) {
            throw refusal(
                    "still has the guard %s, which applies another rule to one of these columns. Drop that migration's guard first"
                            .formatted(other.name()));
        }
    }

    /** Whether the guard that fires second sets a column that the first guard has read or set. */
    private boolean undoes(String second, String first) {
        Predicate<Column> shared =
                column -> second.contains(MigrationDdl.assignmentTo(column)) && first.contains(column.of("NEW."));
        return !second.equals(first) && keyset.table().columns().stream().anyMatch(shared);
    }

    private Problem refusal(String complaint) {
        return Input.invalid("table", keyset.table().name() + " " + complaint);
    }
}
