package dev.holdfast.migrations.rules;

import dev.holdfast.migrations.postgres.Quote;
import dev.holdfast.migrations.postgres.Table;
import io.vertx.core.json.JsonArray;
import io.vertx.sqlclient.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The statements that walk a table's candidates in key order, by way of the temporary index. A key travels as the text
 * that PostgreSQL itself gives for each of its columns, and goes back as untyped literals, so any type round-trips.
 */
public record Keyset(Table table, Rule rule) {
    /**
     * Leaves the planner only index scans in key order and lookups by key, so that a statement reads no more rows than
     * its limit whatever the statistics say. A column that was just added has none.
     */
    public static final String PLANNER = """
            SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
            SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
            """;

    private static final String UNMATCHED = "count(*) FILTER (WHERE NOT matched)";

    /** The keys above {@code after}, or from the start, up to and including {@code through}. */
    public record Range(@Nullable List<String> after, List<String> through) {}

    /** What a statement found: how many candidates, and the key of the last. */
    public record Slice(
            long rows,
            long changed,
            long unmatched,
            @Nullable List<String> last) {
        public static Slice of(List<Row> result) {
            Row row = result.get(0);
            String last = row.getString("last");
            return new Slice(
                    row.getLong("rows"),
                    row.getLong("changed"),
                    row.getLong("unmatched"),
                    last == null
                            ? null
                            : new JsonArray(last)
                                    .stream().map(String.class::cast).toList());
        }

        public Slice followedBy(Slice next) {
            return new Slice(
                    rows + next.rows,
                    changed + next.changed,
                    unmatched + next.unmatched,
                    next.last == null ? last : next.last);
        }
    }

    /** Finds the table's highest key. */
    public String highest() {
        return "WITH slice (%s) AS (SELECT %s FROM %s t ORDER BY %s LIMIT 1)\n%s"
                .formatted(aliases(""), key(""), table.sql(), key(" DESC"), summary("0", "0"));
    }

    /** Finds the first {@code limit} candidates of a range. */
    public String find(Range range, long limit) {
        return "WITH %s\n%s".formatted(slice(range, limit, "true"), summary("0", "0"));
    }

    /**
     * Changes the first {@code limit} candidates of a range. The condition is checked again on a row that was written
     * meanwhile. The CASE hides it from the planner, which might else scan the whole temporary index for the update.
     */
    public String change(Range range, long limit) {
        return """
                WITH %s,
                changed AS (
                  UPDATE %s t SET %s
                  FROM slice WHERE (%s) = (%s) AND slice.matched AND CASE WHEN %s THEN true END RETURNING 1)
                %s""".formatted(
                        slice(range, limit, rule.matched("t.")),
                        table.sql(),
                        assignments(),
                        key(""),
                        aliases("slice."),
                        rule.candidate("t."),
                        summary("(SELECT count(*) FROM changed)", UNMATCHED));
    }

    /** The whole migration as one statement. It is only ever explained, to check types and rights. */
    public String changeAll() {
        return "UPDATE %s t SET %s WHERE %s AND %s RETURNING %s"
                .formatted(table.sql(), assignments(), rule.candidate("t."), rule.matched("t."), key(""));
    }

    /**
     * Looks at the next {@code limit} candidates, with no upper end. If any of them could have the change, {@code last}
     * is the key of such a one.
     */
    public String remaining(@Nullable List<String> after, long limit) {
        return "WITH slice AS MATERIALIZED (%s)\n%s"
                .formatted(ahead(after, limit, rule.matched("t.")), summary("0", UNMATCHED, "matched DESC, "));
    }

    /** Counts, in a sample of the table's pages, the rows that would change: in all, and then for each column. */
    public String sample(double percent) {
        return "SELECT count(*) FILTER (WHERE %s), %s FROM %s t TABLESAMPLE SYSTEM (%s) WHERE %s"
                .formatted(
                        rule.matched("t."),
                        Quote.list(rule.changes("t."), change -> "count(*) FILTER (WHERE " + change.differs() + ")"),
                        table.sql(),
                        percent,
                        rule.candidate("t."));
    }

    /**
     * The upper end is applied after the limit. As an index condition, a comparison of composite keys stops the scan
     * only on their first column, which may be the same throughout the table.
     */
    private String slice(Range range, long limit, String matched) {
        return """
                slice AS MATERIALIZED (
                  %s
                  WHERE (%s) <= (%s))""".formatted(
                        ahead(range.after(), limit, matched), aliases(""), Quote.list(range.through(), Quote::literal));
    }

    private String ahead(@Nullable List<String> after, long limit, String matched) {
        return "SELECT * FROM (SELECT %s, %s FROM %s t WHERE %s%s ORDER BY %s LIMIT %d) ahead (%s, matched)"
                .formatted(
                        key(""),
                        matched,
                        table.sql(),
                        rule.candidate("t."),
                        after == null ? "" : " AND (%s) > (%s)".formatted(key(""), Quote.list(after, Quote::literal)),
                        key(""),
                        limit,
                        aliases(""));
    }

    private String summary(String changed, String unmatched) {
        return summary(changed, unmatched, "");
    }

    private String summary(String changed, String unmatched, String firstBy) {
        return """
                SELECT count(*) AS rows, %s AS changed, %s AS unmatched,
                  (SELECT to_json(ARRAY[%s])::text FROM (SELECT * FROM slice ORDER BY %s LIMIT 1) final) AS last
                FROM slice""".formatted(changed, unmatched, aliases("", "::text"), firstBy + aliases("", " DESC"));
    }

    private String assignments() {
        return Quote.list(rule.changes("t."), change -> change.column().of("") + " = " + change.value());
    }

    private String key(String suffix) {
        return Quote.list(table.key(), column -> column.of("t.") + suffix);
    }

    private String aliases(String prefix) {
        return aliases(prefix, "");
    }

    private String aliases(String prefix, String suffix) {
        return Quote.list(table.key(), column -> prefix + "k" + column.number() + suffix);
    }
}
