package dev.holdfast.feature.migrations.rules;

import dev.holdfast.feature.migrations.postgres.Column;
import dev.holdfast.feature.migrations.postgres.SqlText;
import dev.holdfast.feature.migrations.postgres.Table;
import dev.holdfast.feature.migrations.postgres.TableInspector;
import dev.holdfast.feature.migrations.postgres.TargetSession;
import dev.holdfast.feature.migrations.postgres.UpdateHazards;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonArray;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The statements that walk a table's candidates in key order, mostly by way of the temporary index. Each statement that
 * deals with a {@link Slice} of rows returns one row, which describes that slice.
 *
 * <p>A key is held as one text for each of its columns. The column type's output function writes that text and its
 * input function reads it, so a key of any type survives the round trip.
 */
public record KeysetSql(Table table, RowRule rule) {
    /**
     * These settings leave PostgreSQL's planner only index scans in key order and lookups by key. A statement then
     * reads no more rows than its limit, whatever the statistics say. That matters because a new column has no
     * statistics.
     */
    public static final String PLANNER_SETTINGS = """
            SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
            SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
            SET LOCAL enable_indexscan = on; SET LOCAL enable_nestloop = on;
            """;

    /**
     * This is below PostgreSQL's deadlock timeout, so that in a deadlock the migration gives way and not the
     * application.
     */
    public static final Duration ROW_LOCK_TIMEOUT = Duration.ofMillis(200);

    public static final long ALL_ROWS = Long.MAX_VALUE;

    private static final int ROWS_READ_PER_CHANGE = 10;
    private static final String UNMATCHED = "count(*) FILTER (WHERE NOT matched)";

    /**
     * The keys above {@code after}, up to and including {@code through}. If {@code after} is null, the range starts at
     * the first key.
     */
    public record KeyRange(@Nullable List<String> after, List<String> through) {}

    /** The rows that one statement dealt with: how many there were, and the key of the last. */
    public record Slice(
            long rows,
            long changed,
            long unmatched,
            @Nullable List<String> last) {
        public static Slice of(List<Row> result) {
            Row row = result.get(0);
            String json = row.getString("last");
            List<String> last = json == null
                    ? null
                    : new JsonArray(json).stream().map(String.class::cast).toList();
            return new Slice(row.getLong("rows"), row.getLong("changed"), row.getLong("unmatched"), last);
        }

        /** How many rows the statement should have changed and did not. */
        public long skipped() {
            return rows - unmatched - changed;
        }

        public Slice followedBy(Slice next) {
            List<String> end = next.last == null ? last : next.last;
            return new Slice(rows + next.rows, changed + next.changed, unmatched + next.unmatched, end);
        }
    }

    /** Reads the table from the catalog, and builds the rule for it. */
    public static Uni<KeysetSql> resolve(
            TargetSession session, @Nullable String tableName, MigrationKind kind, RuleArguments arguments) {
        TableInspector tables = new TableInspector(session);
        return tables.migratable(tableName)
                .chain(table -> kind.rule(tables, table, arguments).map(rule -> new KeysetSql(table, rule)));
    }

    /** The objects of the table that might refuse the change of single rows. */
    public UpdateHazards hazards(TargetSession session) {
        return new UpdateHazards(session, table, rule.changedColumns(), rule.exclusive());
    }

    /** Finds the table's highest key. */
    public String highestKey() {
        return "WITH slice (%s) AS (SELECT %s FROM %s t ORDER BY %s LIMIT 1)\n%s"
                .formatted(aliases(""), key(""), table.sql(), key(" DESC"), summary("0", "0"));
    }

    /** Finds the first {@code limit} candidates of a range. */
    public String find(KeyRange range, long limit) {
        return "WITH %s\n%s".formatted(slice(range, limit, "true"), summary("0", "0"));
    }

    /** Changes the first {@code limit} candidates of a range. */
    public String change(KeyRange range, long limit) {
        return "WITH %s,\n%s".formatted(slice(range, limit, rule.matched("t.")), update());
    }

    /**
     * Like {@link #change}, for when the temporary index does not exist yet. It reads a bounded number of rows by the
     * primary key, so it may change fewer than {@code limit} in the middle of a range. In its result, {@code last} is
     * the last key that it read through, and {@code unmatched} includes the rows that are not candidates.
     */
    public String changeWithoutIndex(KeyRange range, long limit) {
        return changeWithoutIndex(range.after(), notBeyond(range), limit);
    }

    /** Like {@link #changeWithoutIndex}, from the table's first key and with no upper end. */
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
     * The update tests each row again, because the application may have written it meanwhile. The CASE hides that test
     * from the planner, which might otherwise scan the whole temporary index.
     */
    private String update() {
        String assignments =
                SqlText.list(rule.changes("t."), change -> change.column().of("") + " = " + change.value());
        String sameKey = primaryKey().equal(inTable(), inSlice("slice."));
        String summary = summary("(SELECT count(*) FROM changed)", UNMATCHED);
        return """
                changed AS (
                  UPDATE %s t SET %s
                  FROM slice WHERE %s AND slice.matched AND CASE WHEN %s THEN true END RETURNING 1)
                %s""".formatted(table.sql(), assignments, sameKey, rule.candidate("t."), summary);
    }

    /**
     * The statement that converts the values of {@code rows} rows without writing them. It counts the values of the
     * wrong length, and fails on any other value that does not fit. There is no statement if all values are sure to
     * fit.
     */
    public Optional<String> checkConversion(long rows) {
        String value = rule.changes("t.").get(0).value();
        String source = rows == ALL_ROWS ? table.sql() : "(SELECT * FROM %s LIMIT %d)".formatted(table.sql(), rows);
        return rule.conversion().filter(ColumnConversion::canFail).map(conversion -> {
            String wrongLength = conversion.wrongLength(value).orElse("false");
            return "SELECT count(*) FILTER (WHERE %s), count(%s) FROM %s t WHERE %s AND %s"
                    .formatted(wrongLength, conversion.result(value), source, rule.candidate("t."), rule.matched("t."));
        });
    }

    /** Refuses the migration if the result of {@link #checkConversion} counts any value. */
    public void requireValuesFit(List<Row> result) {
        if (result.get(0).getLong(0) > 0) {
            ColumnConversion conversion = rule.conversion().orElseThrow();
            Column from = conversion.from();
            Column to = conversion.to();
            String complaint = "do not fit the table: %s has a value that is too long or too short for %s, which is %s";
            throw Input.invalid("arguments", complaint.formatted(from.name(), to.name(), to.type()));
        }
    }

    /** Refuses the migration if a change left rows as they were. The change must have run under one snapshot. */
    public void requireNoneSkipped(Slice slice) {
        if (slice.skipped() > 0) {
            String complaint = "%s has a trigger that skips updates: in a trial, only %d of %d rows changed";
            long due = slice.changed() + slice.skipped();
            throw Input.invalid("table", complaint.formatted(table.name(), slice.changed(), due));
        }
    }

    /** The columns and the condition of the temporary index. */
    String indexDefinition() {
        return "(%s) WHERE %s".formatted(SqlText.list(table.key(), column -> column.of("")), rule.candidate(""));
    }

    /**
     * Reads the next {@code limit} candidates, with no upper end. If any of them can be changed, the result's
     * {@code last} is the key of such a row.
     */
    public String remaining(@Nullable List<String> after, long limit) {
        String ahead = ahead(after, limit, rule.candidate("t."), rule.matched("t."));
        return "WITH slice AS MATERIALIZED (%s)\n%s".formatted(ahead, summary("0", UNMATCHED, "matched DESC, "));
    }

    /**
     * Counts the rows that would change in a sample of the table's pages: first all of them, and then those of each
     * column.
     */
    public String sample(double percent) {
        String counts = SqlText.list(rule.changes("t."), change -> "count(*) FILTER (WHERE " + change.differs() + ")");
        return "SELECT count(*) FILTER (WHERE %s), %s FROM %s t TABLESAMPLE SYSTEM (%s) WHERE %s"
                .formatted(rule.matched("t."), counts, table.sql(), percent, rule.candidate("t."));
    }

    /**
     * The range's upper end is applied after the limit, and not as an index condition. As an index condition, a
     * composite key would stop the scan only on its first column, which may be the same in every row.
     */
    private String slice(KeyRange range, long limit, String matched) {
        return """
                slice AS MATERIALIZED (
                  SELECT * FROM (%s) ahead
                  WHERE %s)""".formatted(ahead(range.after(), limit, rule.candidate("t."), matched), notBeyond(range));
    }

    private String notBeyond(KeyRange range) {
        List<String> beyond = primaryKey().greater(inSlice(""), primaryKey().of(range.through()));
        return "NOT (" + String.join(" OR ", beyond) + ")";
    }

    /** Scans each range of the index that lies above {@code after}. For most keys that is a single range. */
    private String ahead(@Nullable List<String> after, long limit, String filter, String matched) {
        KeyComparison keys = primaryKey();
        List<String> ranges = after == null ? List.of("true") : keys.greater(inTable(), keys.of(after));
        String scans = ranges.stream()
                .map(range -> "(SELECT %s, %s FROM %s t WHERE %s AND %s ORDER BY %s LIMIT %d)"
                        .formatted(key(""), matched, table.sql(), filter, range, key(""), limit))
                .collect(Collectors.joining(" UNION ALL "));
        String merge = ranges.size() == 1 ? "" : " ORDER BY %s LIMIT %d".formatted(aliases(""), limit);
        return "SELECT * FROM (%s) scans (%s, matched)%s".formatted(scans, aliases(""), merge);
    }

    private String summary(String changed, String unmatched) {
        return summary(changed, unmatched, "");
    }

    private String summary(String changed, String unmatched, String firstBy) {
        String texts = SqlText.list(table.key(), column -> "pg_catalog.concat(" + alias(column) + ")");
        return """
                SELECT count(*) AS rows, %s AS changed, %s AS unmatched,
                  (SELECT to_json(ARRAY[%s])::text FROM (SELECT * FROM slice ORDER BY %s LIMIT 1) final) AS last
                FROM slice""".formatted(changed, unmatched, texts, firstBy + aliases(" DESC"));
    }

    private String key(String suffix) {
        return SqlText.list(table.key(), column -> column.of("t.") + suffix);
    }

    private String aliases(String suffix) {
        return SqlText.list(table.key(), column -> alias(column) + suffix);
    }

    private KeyComparison primaryKey() {
        return new KeyComparison(table.key());
    }

    private static KeyComparison.Side inTable() {
        return KeyComparison.in(column -> column.of("t."));
    }

    private static KeyComparison.Side inSlice(String qualifier) {
        return KeyComparison.in(column -> qualifier + alias(column));
    }

    private static String alias(Column column) {
        return "k" + column.number();
    }
}
