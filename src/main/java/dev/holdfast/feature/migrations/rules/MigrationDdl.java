package dev.holdfast.feature.migrations.rules;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.SqlText;
import dev.holdfast.feature.migrations.postgres.Table;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The statements that add and remove a migration's guard, temporary index and constraint. The statements that remove
 * them need only names, so they work after the table has been altered or dropped.
 *
 * @param createdAt null for a plan, whose names have a placeholder in place of the fingerprint
 */
public record MigrationDdl(long migrationId, @Nullable Instant createdAt, String schema, String table) {
    private static final int MAX_NAME_BYTES = 63;

    /**
     * Distinguishes this migration's objects from others with the same ID, which another installation may have made, or
     * this one before a restore.
     */
    public int fingerprint() {
        return (tableSql() + createdAt).hashCode() & Integer.MAX_VALUE;
    }

    public String tableSql() {
        return SqlText.name(schema, table);
    }

    /**
     * The guard's function runs with the writer's rights. If it reads another table, it runs with its owner's rights
     * instead, because a writer may not be allowed to read that table.
     */
    public List<String> addGuard(RowRule rule) {
        String rights = rule.readsOtherTables() ? " SECURITY DEFINER SET search_path FROM CURRENT" : "";
        String function = "CREATE OR REPLACE FUNCTION %s RETURNS trigger LANGUAGE plpgsql%s AS %s"
                .formatted(guardFunction(), rights, SqlText.literal(guardBody(rule)));
        String revoke = "REVOKE ALL ON FUNCTION %s FROM PUBLIC".formatted(guardFunction());
        String trigger =
                "CREATE OR REPLACE TRIGGER %s BEFORE INSERT OR UPDATE ON %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION %s"
                        .formatted(guardTrigger(), tableSql(), rule.candidate("NEW."), guardFunction());
        return rule.readsOtherTables() ? List.of(function, revoke, trigger) : List.of(function, trigger);
    }

    public static String guardBody(RowRule rule) {
        return rule.changes("NEW.").stream()
                .map(change -> assignmentTo(change.column()) + change.value() + "; ")
                .collect(Collectors.joining("", "BEGIN ", "RETURN NEW; END"));
    }

    /** The text that a guard's body contains if it sets this column. */
    public static String assignmentTo(Column column) {
        return column.of("NEW.") + " := ";
    }

    /**
     * Triggers fire in the order of their names. This name sorts last, so that the guard sees what other triggers have
     * set.
     */
    public String guardTrigger() {
        return "zz_" + prefix() + "guard";
    }

    /**
     * This statement precedes each change of the table. It waits for autovacuum under a lock that blocks no reads or
     * writes.
     */
    public String lock() {
        return "LOCK TABLE " + tableSql() + " IN SHARE UPDATE EXCLUSIVE MODE";
    }

    /** Dropping the function also drops its trigger. */
    public String dropGuard() {
        return "DROP FUNCTION IF EXISTS " + guardFunction() + " CASCADE";
    }

    public String guardFunction() {
        return SqlText.name(schema, prefix() + "guard") + "()";
    }

    public String indexPrefix() {
        return prefix() + "todo_";
    }

    public String index(Table.Leaf leaf) {
        return SqlText.name(leaf.schema(), indexPrefix() + leaf.id());
    }

    /** A partitioned table cannot be indexed concurrently as a whole, so each partition gets its own index. */
    public String buildIndex(KeysetSql keyset, Table.Leaf leaf) {
        return "CREATE INDEX CONCURRENTLY IF NOT EXISTS %s%d ON %s %s"
                .formatted(indexPrefix(), leaf.id(), leaf.sql(), keyset.indexDefinition());
    }

    public String dropIndex(String index) {
        return "DROP INDEX CONCURRENTLY IF EXISTS " + index;
    }

    /** The constraint is permanent, so it is named after its table. */
    public String constraint() {
        String suffix = "_one_key_" + mark();
        String stem = table;
        while ((stem + suffix).getBytes(UTF_8).length > MAX_NAME_BYTES) {
            stem = stem.substring(0, stem.offsetByCodePoints(stem.length(), -1));
        }
        return stem + suffix;
    }

    public String addConstraint(RowRule rule) {
        return "ALTER TABLE %s ADD CONSTRAINT %s CHECK (%s = 1) NOT VALID"
                .formatted(tableSql(), SqlText.name(constraint()), SingleShardingKey.keysSet(rule.exclusive(), ""));
    }

    public String validateConstraint() {
        return "ALTER TABLE %s VALIDATE CONSTRAINT %s".formatted(tableSql(), SqlText.name(constraint()));
    }

    public String dropConstraint(String name) {
        return "ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s".formatted(tableSql(), SqlText.name(name));
    }

    private String prefix() {
        return "holdfast_" + mark() + "_";
    }

    private String mark() {
        return migrationId + "_" + (createdAt == null ? "xxxxxxxx" : "%08x".formatted(fingerprint()));
    }
}
