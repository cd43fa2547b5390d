package dev.holdfast.migrations.rules;

import dev.holdfast.migrations.postgres.Column;
import dev.holdfast.migrations.postgres.Quote;
import dev.holdfast.migrations.postgres.Session;
import dev.holdfast.migrations.postgres.Table;
import dev.holdfast.migrations.postgres.UpdateHazards;
import io.vertx.core.json.JsonArray;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The statements that walk a table's candidates in key order, by way of the temporary index. A key travels as the text
 * of each column's output function, and goes back through its input function, so any type round-trips.
 */
public record Keyset(Table table, Rule rule) {
    /**
     * Leaves the planner only index scans in key order and lookups by key, so that a statement reads no more rows than
     * its limit whatever the statistics say. A column that was just added has none.
     */
    public static final String PLANNER = """
            SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
            SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
            SET LOCAL enable_indexscan = on; SET LOCAL enable_nestloop = on;
            """;

    public static final long ALL_ROWS = Long.MAX_VALUE;

    private static final int ROWS_READ_PER_CHANGE = 10;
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

        /** How many rows the statement should have changed and did not. */
        public long skipped() {
            return rows - unmatched - changed;
        }

        public Slice followedBy(Slice next) {
            return new Slice(
                    rows + next.rows,
                    changed + next.changed,
                    unmatched + next.unmatched,
                    next.last == null ? last : next.last);
        }
    }

    /** What in the table could refuse the change of single rows. */
    public UpdateHazards hazards(Session session) {
        return new UpdateHazards(session, table, rule.changedColumns(), rule.exclusive());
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

    /** Changes the first {@code limit} candidates of a range. */
    public String change(Range range, long limit) {
        return "WITH %s,\n%s".formatted(slice(range, limit, rule.matched("t.")), update());
    }

    /**
     * As {@link #change}, for when the temporary index does not exist yet. It reads a bounded number of rows by the
     * primary key, so it may change fewer than {@code limit} in the middle of a range. The result's {@code last} is the
     * last key that it has dealt with, and {@code unmatched} includes the rows that are no candidates.
     */
    public String changeWithoutIndex(Range range, long limit) {
        return changeWithoutIndex(range.after(), notBeyond(range), limit);
    }

    /** As {@link #changeWithoutIndex}, from the table's first key and with no upper end. */
    public String changeFirstRows(long limit) {
        return changeWithoutIndex(null, "true", limit);
    }

    private String changeWithoutIndex(@Nullable List<String> after, String inRange, long limit) {
        String due = "CASE WHEN %s THEN %s ELSE false END".formatted(rule.candidate("t."), rule.matched("t."));
        return """
                WITH slice AS MATERIALIZED (
                  SELECT * FROM (
                    SELECT *, count(*) FILTER (WHERE matched) OVER (ORDER BY %s) AS place FROM (%s) ahead WHERE %s) counted
                  WHERE place <= %d),
                %s""".formatted(
                        aliases(""), ahead(after, ROWS_READ_PER_CHANGE * limit, "true", due), inRange, limit, update());
    }

    /**
     * The condition is checked again on a row that was written meanwhile. The CASE hides it from the planner, which
     * might else scan the whole temporary index for the update.
     */
    private String update() {
        return """
                changed AS (
                  UPDATE %s t SET %s
                  FROM slice WHERE %s AND slice.matched AND CASE WHEN %s THEN true END RETURNING 1)
                %s""".formatted(
                        table.sql(),
                        assignments(),
                        primaryKey().equal(inTable(), inSlice("slice.")),
                        rule.candidate("t."),
                        summary("(SELECT count(*) FROM changed)", UNMATCHED));
    }

    /**
     * Converts the values of {@code rows} rows without writing them, unless all values are sure to fit. It counts those
     * of the wrong length, and fails on any other that does not fit.
     */
    public Optional<String> misfits(long rows) {
        String value = rule.changes("t.").get(0).value();
        return rule.conversion()
                .filter(Conversion::canFail)
                .map(conversion -> "SELECT count(*) FILTER (WHERE %s), count(%s) FROM %s t WHERE %s AND %s"
                        .formatted(
                                conversion.wrongLength(value).orElse("false"),
                                conversion.result(value),
                                rows == ALL_ROWS
                                        ? table.sql()
                                        : "(SELECT * FROM %s LIMIT %d)".formatted(table.sql(), rows),
                                rule.candidate("t."),
                                rule.matched("t.")));
    }

    /** The columns and the condition of the temporary index. */
    String indexDefinition() {
        return "(%s) WHERE %s".formatted(Quote.list(table.key(), column -> column.of("")), rule.candidate(""));
    }

    /**
     * Looks at the next {@code limit} candidates, with no upper end. If any of them could have the change, {@code last}
     * is the key of such a one.
     */
    public String remaining(@Nullable List<String> after, long limit) {
        return "WITH slice AS MATERIALIZED (%s)\n%s"
                .formatted(
                        ahead(after, limit, rule.candidate("t."), rule.matched("t.")),
                        summary("0", UNMATCHED, "matched DESC, "));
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
                  SELECT * FROM (%s) ahead
                  WHERE %s)""".formatted(ahead(range.after(), limit, rule.candidate("t."), matched), notBeyond(range));
    }

    private String notBeyond(Range range) {
        return "NOT (%s)"
                .formatted(String.join(
                        " OR ", primaryKey().greater(inSlice(""), primaryKey().of(range.through()))));
    }

    /** Scans each range of the index that lies above {@code after}. Most keys have only one. */
    private String ahead(@Nullable List<String> after, long limit, String filter, String matched) {
        List<String> ranges = after == null
                ? List.of("true")
                : primaryKey().greater(inTable(), primaryKey().of(after));
        String scans = ranges.stream()
                .map(range -> "(SELECT %s, %s FROM %s t WHERE %s AND %s ORDER BY %s LIMIT %d)"
                        .formatted(key(""), matched, table.sql(), filter, range, key(""), limit))
                .collect(Collectors.joining(" UNION ALL "));
        return "SELECT * FROM (%s) scans (%s, matched)%s"
                .formatted(
                        scans,
                        aliases(""),
                        ranges.size() == 1 ? "" : " ORDER BY %s LIMIT %d".formatted(aliases(""), limit));
    }

    private String summary(String changed, String unmatched) {
        return summary(changed, unmatched, "");
    }

    private String summary(String changed, String unmatched, String firstBy) {
        return """
                SELECT count(*) AS rows, %s AS changed, %s AS unmatched,
                  (SELECT to_json(ARRAY[%s])::text FROM (SELECT * FROM slice ORDER BY %s LIMIT 1) final) AS last
                FROM slice""".formatted(
                        changed,
                        unmatched,
                        Quote.list(table.key(), column -> "pg_catalog.concat(" + alias(column) + ")"),
                        firstBy + aliases(" DESC"));
    }

    private String assignments() {
        return Quote.list(rule.changes("t."), change -> change.column().of("") + " = " + change.value());
    }

    private String key(String suffix) {
        return Quote.list(table.key(), column -> column.of("t.") + suffix);
    }

    private String aliases(String suffix) {
        return Quote.list(table.key(), column -> alias(column) + suffix);
    }

    private Key primaryKey() {
        return new Key(table.key());
    }

    private static Key.Side inTable() {
        return Key.in(column -> column.of("t."));
    }

    private static Key.Side inSlice(String qualifier) {
        return Key.in(column -> qualifier + alias(column));
    }

    private static String alias(Column column) {
        return "k" + column.number();
    }
}
