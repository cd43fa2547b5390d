package dev.holdfast.feature.migrations.rules;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.Quote;
import dev.holdfast.feature.migrations.postgres.Table;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The statements that add and remove what a migration puts into its database. Those that remove need only names, so
 * they work after the table has changed or gone.
 *
 * @param createdAt null in a plan, whose names have a placeholder for the fingerprint
 */
public record Ddl(long migrationId, @Nullable Instant createdAt, String schema, String table) {
    private static final int MAX_NAME_BYTES = 63;

    /** Tells this migration's objects from those made under the same ID by another installation, or before a restore. */
    public int fingerprint() {
        return (tableSql() + createdAt).hashCode() & Integer.MAX_VALUE;
    }

    public String tableSql() {
        return Quote.name(schema, table);
    }

    /**
     * The function runs with the writer's rights unless it reads another table, which a writer may not be allowed to.
     * Triggers fire in the order of their names, and the guard must see what the others have set.
     */
    public List<String> addGuard(Rule rule) {
        List<String> statements = new ArrayList<>();
        statements.add("CREATE OR REPLACE FUNCTION %s RETURNS trigger LANGUAGE plpgsql%s AS %s"
                .formatted(
                        guardFunction(),
                        rule.readsOtherTables() ? " SECURITY DEFINER SET search_path FROM CURRENT" : "",
                        Quote.literal(guardBody(rule))));
        if (rule.readsOtherTables()) {
            statements.add("REVOKE ALL ON FUNCTION %s FROM PUBLIC".formatted(guardFunction()));
        }
        statements.add(
                "CREATE OR REPLACE TRIGGER %s BEFORE INSERT OR UPDATE ON %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION %s"
                        .formatted(guardTrigger(), tableSql(), rule.candidate("NEW."), guardFunction()));
        return statements;
    }

    public static String guardBody(Rule rule) {
        return rule.changes("NEW.").stream()
                .map(change -> assignmentTo(change.column()) + change.value() + "; ")
                .collect(Collectors.joining("", "BEGIN ", "RETURN NEW; END"));
    }

    /** What a guard's body has if it sets this column. */
    public static String assignmentTo(Column column) {
        return column.of("NEW.") + " := ";
    }

    public String guardTrigger() {
        return "zz_" + prefix() + "guard";
    }

    /** Goes before each change of the table, to outwait autovacuum under a lock that stops no reads or writes. */
    public String lock() {
        return "LOCK TABLE " + tableSql() + " IN SHARE UPDATE EXCLUSIVE MODE";
    }

    /** Takes the trigger with it. */
    public String dropGuard() {
        return "DROP FUNCTION IF EXISTS " + guardFunction() + " CASCADE";
    }

    public String guardFunction() {
        return Quote.name(schema, prefix() + "guard") + "()";
    }

    public String indexPrefix() {
        return prefix() + "todo_";
    }

    public String index(Table.Leaf leaf) {
        return Quote.name(leaf.schema(), indexPrefix() + leaf.id());
    }

    /** A partitioned table cannot be indexed concurrently as a whole, so each leaf gets its own index. */
    public String buildIndex(Keyset keyset, Table.Leaf leaf) {
        return "CREATE INDEX CONCURRENTLY IF NOT EXISTS %s%d ON %s %s"
                .formatted(indexPrefix(), leaf.id(), leaf.sql(), keyset.indexDefinition());
    }

    public String dropIndex(String index) {
        return "DROP INDEX CONCURRENTLY IF EXISTS " + index;
    }

    /** The constraint stays for good, so it is named after its table. */
    public String constraint() {
        String suffix = "_one_key_" + mark();
        String stem = table;
        while ((stem + suffix).getBytes(UTF_8).length > MAX_NAME_BYTES) {
            stem = stem.substring(0, stem.offsetByCodePoints(stem.length(), -1));
        }
        return stem + suffix;
    }

    public String addConstraint(Rule rule) {
        return "ALTER TABLE %s ADD CONSTRAINT %s CHECK (%s = 1) NOT VALID"
                .formatted(tableSql(), Quote.name(constraint()), SingleShardingKey.keysSet(rule.exclusive(), ""));
    }

    public String validateConstraint() {
        return "ALTER TABLE %s VALIDATE CONSTRAINT %s".formatted(tableSql(), Quote.name(constraint()));
    }

    public String dropConstraint(String name) {
        return "ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s".formatted(tableSql(), Quote.name(name));
    }

    private String prefix() {
        return "holdfast_" + mark() + "_";
    }

    private String mark() {
        return migrationId + "_" + (createdAt == null ? "xxxxxxxx" : "%08x".formatted(fingerprint()));
    }
}
