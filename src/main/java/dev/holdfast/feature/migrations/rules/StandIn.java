package dev.holdfast.feature.migrations.rules;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.Quote;
import dev.holdfast.feature.migrations.postgres.Table;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * A table with the columns, checks and indexes of a migration's, which exists only in a transaction that is rolled back.
 * The statements whose locks would stop the application's writes are tried on it.
 */
public record StandIn(Keyset keyset, String name) {
    public static StandIn of(Keyset keyset) {
        return new StandIn(
                keyset, "holdfast_trial_" + UUID.randomUUID().toString().substring(0, 8));
    }

    /**
     * Adds the guard, writes the candidates among {@code rows} of the table's rows through it, and adds the index and the
     * constraint. The result is the number of rows that still need the change.
     */
    public String script(long rows) {
        Table table = keyset.table();
        Rule rule = keyset.rule();
        Ddl ddl = new Ddl(0, Instant.EPOCH, table.schema(), name);
        List<Column> stored =
                table.columns().stream().filter(column -> !column.generated()).toList();
        String columns = Quote.list(stored, column -> column.of(""));

        List<String> statements = new ArrayList<>();
        statements.add("CREATE UNLOGGED TABLE %s (LIKE %s INCLUDING CONSTRAINTS INCLUDING GENERATED INCLUDING INDEXES)"
                .formatted(ddl.tableSql(), table.sql()));
        statements.addAll(ddl.addGuard(rule));
        statements.add("INSERT INTO %s (%s) SELECT %s FROM (SELECT * FROM %s LIMIT %d) t WHERE %s AND %s"
                .formatted(
                        ddl.tableSql(), columns, columns, table.sql(), rows, rule.candidate("t."), rule.matched("t.")));
        statements.add("SET CONSTRAINTS ALL IMMEDIATE");
        statements.add("CREATE INDEX ON " + ddl.tableSql() + " " + keyset.indexDefinition());
        if (!rule.exclusive().isEmpty()) {
            statements.addAll(
                    List.of(ddl.addConstraint(rule), ddl.validateConstraint(), ddl.dropConstraint(ddl.constraint())));
        }
        statements.add(ddl.dropGuard());
        statements.add("SELECT count(*) FROM %s t WHERE %s".formatted(ddl.tableSql(), rule.candidate("t.")));
        return String.join(";\n", statements);
    }
}
