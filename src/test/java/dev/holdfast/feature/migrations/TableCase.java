package dev.holdfast.feature.migrations;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A generated table, and a rule that changes its column {@code b} according to {@code a}. The rows pair each value of
 * {@code a} with each of {@code b}, nulls included. The types are those of {@link Rig#TYPES}.
 */
record TableCase(String table, KeyType key, String keyColumns, Columns columns, Feature feature, long seed) {
    private static final String COPY = "copy_column";
    private static final String CLEAR = "single_sharding_key";
    private static final String FILL = "backfill_from_parent";

    /** A type of key, and its value for the number {@code n}. */
    record KeyType(String type, String value) {}

    /** A type, and some of its values as they are written, with bars between them. */
    record Values(String type, String texts) {
        List<String> sql() {
            List<String> all = new ArrayList<>();
            for (String text : texts.split("\\|", -1)) {
                all.add("'" + text + "'");
            }
            all.add("NULL");
            return all;
        }
    }

    /**
     * A rule with its columns.
     *
     * @param parentKey what {@code a} refers to in a backfill, whose parents have the values of {@code b}
     * @param refusal what the 400 says, or null if the migration must work
     */
    record Columns(String kind, Values a, Values b, Values parentKey, String refusal) {
        Columns refused(String cause) {
            return new Columns(kind, a, b, parentKey, cause);
        }
    }

    /** What else the table has. In its SQL, {@code @} is the table's name. */
    enum Feature {
        NOTHING("", null),
        PARTITIONS("""
                CREATE TABLE @_0 PARTITION OF @ FOR VALUES IN (0);
                CREATE TABLE @_rest PARTITION OF @ DEFAULT PARTITION BY LIST (site);
                CREATE TABLE @_1 PARTITION OF @_rest DEFAULT""", null),
        INHERITED("CREATE TABLE @_base (touched int); ALTER TABLE @ INHERIT @_base", null),
        POLICY("ALTER TABLE @ ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON @ USING (num_nulls(b) = 0)", null),
        INSERT_RULE("CREATE RULE told AS ON INSERT TO @ DO ALSO NOTIFY inserted", null),
        COUNTING_TRIGGER(
                trigger("counts", "NEW.touched := OLD.touched + (concat(NEW.b) <> concat(OLD.b) COLLATE \"C\")::int"),
                null),
        HEIR("CREATE TABLE @_heir () INHERITS (@)", "inheritance"),
        FORCED_POLICY("""
                ALTER TABLE @ ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                CREATE POLICY few ON @ USING (site = 0) WITH CHECK (true)""", "row security"),
        REDIRECTING_RULE("""
                CREATE TABLE @_other (LIKE @);
                CREATE RULE aside AS ON UPDATE TO @ DO INSTEAD UPDATE @_other SET b = NEW.b RETURNING @_other.*""", "the rule aside"),
        SKIPPING_TRIGGER(trigger("skips", "RETURN NULL"), "skips updates"),
        FAILING_TRIGGER(trigger("fails", "RAISE 'no updates here'"), "no updates here"),
        LATE_TRIGGER(trigger("zzz", "NEW.b := OLD.b"), "after the guard");

        final String sql;
        final String refusal;

        Feature(String sql, String refusal) {
            this.sql = sql;
            this.refusal = refusal;
        }

        private static String trigger(String name, String code) {
            return """
                    CREATE FUNCTION @_hook() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$;
                    CREATE TRIGGER %s BEFORE UPDATE ON @ FOR EACH ROW EXECUTE FUNCTION @_hook()""".formatted(code, name);
        }
    }

    private static final String MIXED_CASE = "(ARRAY['a', 'B', 'c', 'D'])[1 + n % 4] || n";

    private static final List<KeyType> KEYS = List.of(
            new KeyType("ext.citext", MIXED_CASE),
            new KeyType("ext.email", MIXED_CASE),
            new KeyType("ext.ltree", "'top.' || n % 3 || '.' || n"),
            new KeyType("ext.citext[]", "ARRAY[" + MIXED_CASE + ", NULL]"),
            new KeyType("text COLLATE ext.blind", MIXED_CASE),
            new KeyType("varchar(9) COLLATE ext.german", MIXED_CASE),
            new KeyType("char(6)", MIXED_CASE),
            new KeyType("ext.pair", "ROW(nullif(n % 3, 0), " + MIXED_CASE + ")"),
            new KeyType("ext.known_rank", "'r' || n"),
            new KeyType("interval", "make_interval(days => -n, secs => n / 7.0)"),
            new KeyType("float8", "CASE n WHEN 1 THEN 'NaN' ELSE 0.1 + n * 2e-17::float8 END"),
            new KeyType("numrange", "numrange(n % 3, n + 3)"),
            new KeyType("cidr", "'10.' || n || '.0.0/16'"),
            new KeyType("bit(8)", "n"),
            new KeyType("date", "date '2020-01-01' + n * 11"));

    private static final Values NUMBERS = new Values("int", "1|2|3");
    private static final Values NAMES = new Values("ext.citext", "ann|ANN|Bob");

    static final List<Columns> COLUMNS = List.of(
            copy(NAMES),
            copy(new Values("numeric", "1.0|1.00|NaN")),
            copy(new Values("float8", "0|-0|NaN")),
            copy(new Values("interval", "1 day|24 hours")),
            copy(new Values("json", "{\"a\": 1}|{\"a\":1}")),
            copy(new Values("jsonb[]", "{1.0}|{1.00}")),
            copy(new Values("box", "(0,0),(1,4)|(0,0),(2,2)")),
            copy(new Values("text COLLATE ext.blind", "ann|ANN")),
            copy(new Values("bpchar", "a|a  ")),
            copy(new Values("ext.pair", "(1,a)|(1,A)|(,)")),
            copy(new Values("numrange", "[1.0,2)|[1.00,2)|empty")),
            copy(new Values("ext.known_rank", "r1|r2")),
            copy(new Values("text COLLATE \"C\"", "a|b"), new Values("text COLLATE ext.german", "a|B")),
            copy(new Values("text", "ann|ANN|a   "), new Values("ext.email", "ann|Ann")),
            copy(new Values("text", "abc|abcde   "), new Values("char(5)", "abc|abcde")),
            copy(new Values("ext.ltree", "a.b|a"), new Values("varchar(5)", "a.b|b")),
            copy(new Values("int[]", "{1,NULL}|[0:1]={1,2}|{}"), new Values("bigint[]", "{1,NULL}|{1,2}")),
            copy(new Values("numeric", "1.25|1.3|-2.5"), new Values("numeric(4, 1)", "1.3|0")),
            copy(new Values("float8", "1.5|2.5"), new Values("ext.positive", "2|3")),
            copy(new Values("text", "abcde|abcdefgh"), new Values("varchar(5)", "abcde"))
                    .refused("too long"),
            copy(new Values("text[]", "{abcdefgh}"), new Values("ext.short[]", "{abcde}"))
                    .refused("too long"),
            copy(new Values("varbit", "101|1"), new Values("bit(3)", "100")).refused("bit(3)"),
            copy(new Values("bigint", "1|4000000000"), NUMBERS).refused("out of range"),
            copy(new Values("int", "1|-1"), new Values("ext.positive", "1")).refused("positive"),
            copy(new Values("float8", "0.1"), new Values("text", "0.1")).refused("depends on the session"),
            copy(new Values("timestamp[]", "{2020-01-01}"), new Values("timestamptz[]", "{}"))
                    .refused("depends on the session"),
            clear(NAMES, new Values("json", "{}|null")),
            clear(new Values("ext.pair", "(,)|(1,a)"), new Values("ext.pair", "(,)|(1,)")),
            clear(NUMBERS, new Values("ext.positive", "1|2")),
            fill(NAMES, new Values("ext.citext", "Ann|Eve"), NUMBERS),
            fill(
                    new Values("ext.email", "ann|BOB"),
                    new Values("ext.citext", "Ann|bob"),
                    new Values("ext.pair", "(,)|(1,)")),
            fill(new Values("ext.ltree", "a.b|c"), new Values("ext.ltree", "a.b|a"), new Values("json", "{}|[]")),
            fill(new Values("text", "ann|Bob"), new Values("text COLLATE ext.blind", "ANN|Eve"), NUMBERS),
            fill(new Values("ext.known_rank", "r1|r3"), new Values("ext.known_rank", "r1|r2"), NAMES),
            fill(NUMBERS, new Values("bigint", "1|4000000000"), new Values("int[]", "{1}|{}")),
            fill(NUMBERS, new Values("numeric", "1.00|2.5"), NUMBERS),
            fill(new Values("text", "ann|Ann"), new Values("ext.citext", "Ann|Eve"), NUMBERS),
            fill(new Values("text COLLATE ext.blind", "ann"), new Values("text", "ann|ANN"), NUMBERS)
                    .refused("nondeterministic"),
            fill(
                            new Values("float8", "9007199254740992"),
                            new Values("bigint", "9007199254740992|9007199254740993"),
                            NUMBERS)
                    .refused("no equality"),
            fill(new Values("int", "16777216|16777217"), new Values("real", "16777216"), NUMBERS)
                    .refused("no equality"),
            fill(new Values("real", "16777216"), new Values("int", "16777216|16777217"), NUMBERS)
                    .refused("no equality"),
            fill(new Values("date", "2020-01-01"), new Values("timestamptz", "2020-01-01"), NUMBERS)
                    .refused("no equality"));

    /**
     * Takes each of {@link #COLUMNS} with a feature that works, and then each feature that does not. The keys and the
     * features are dealt from shuffled decks, so one round has all of them.
     */
    static List<TableCase> round(long seed) {
        Random random = new Random(seed);
        List<KeyType> keys = shuffled(KEYS, random);
        List<Feature> features = shuffled(List.of(Feature.values()), random);
        List<Feature> harmless =
                features.stream().filter(feature -> feature.refusal == null).toList();
        List<Columns> working = shuffled(
                COLUMNS.stream().filter(columns -> columns.refusal() == null).toList(), random);
        List<Map.Entry<Columns, Feature>> pairs = new ArrayList<>();
        shuffled(COLUMNS, random)
                .forEach(columns -> pairs.add(Map.entry(columns, harmless.get(pairs.size() % harmless.size()))));
        features.stream()
                .filter(feature -> feature.refusal != null)
                .forEach(feature -> pairs.add(Map.entry(working.get(pairs.size() % working.size()), feature)));

        List<TableCase> cases = new ArrayList<>();
        for (Map.Entry<Columns, Feature> pair : pairs) {
            int shape = random.nextInt(pair.getValue() == Feature.PARTITIONS ? 2 : 3);
            cases.add(new TableCase(
                    "case_" + seed + "_" + cases.size(),
                    keys.get(cases.size() % keys.size()),
                    List.of("site, k", "k, site", "k").get(shape),
                    pair.getKey(),
                    pair.getValue(),
                    random.nextLong()));
        }
        return cases;
    }

    String refusal() {
        return feature.refusal == null ? columns.refusal() : feature.refusal;
    }

    String create() {
        String sql = "CREATE TABLE @ (k %s, site int, a %s, b %s, touched int DEFAULT 0, PRIMARY KEY (%s))%s;\n%s;\n"
                .formatted(
                        key.type(),
                        columns.a().type(),
                        columns.b().type(),
                        keyColumns,
                        feature == Feature.PARTITIONS ? " PARTITION BY LIST (site)" : "",
                        feature.sql);
        if (columns.parentKey() != null) {
            sql += "CREATE TABLE @_parent (name %s UNIQUE, value %s);\n"
                    .formatted(columns.parentKey().type(), columns.b().type());
            List<String> names = columns.parentKey().sql();
            for (int i = 0; i < names.size(); i++) {
                sql += "INSERT INTO @_parent VALUES (%s, %s);\n"
                        .formatted(names.get(i), columns.b().sql().get(i));
            }
        }
        return sql.replace("@", table) + insert();
    }

    String insert() {
        List<String> pairs = new ArrayList<>();
        columns.a().sql().forEach(a -> columns.b().sql().forEach(b -> pairs.add(a + ", " + b)));
        List<String> rows = new ArrayList<>();
        for (String pair : shuffled(pairs, new Random(seed))) {
            int n = rows.size() + 1;
            rows.add("((SELECT (%s)::%s FROM (VALUES (%d)) v (n)), %d, %s)"
                    .formatted(key.value(), key.type(), n, n % 2, pair));
        }
        return "INSERT INTO %s (k, site, a, b) VALUES %s".formatted(table, String.join(", ", rows));
    }

    /** The rule as its user would write it, with the extensions on the search path. */
    String plainUpdate() {
        return switch (columns.kind()) {
            case COPY -> "UPDATE %s SET b = a".formatted(table);
            case CLEAR -> "UPDATE %s SET b = NULL WHERE num_nulls(a) = 0".formatted(table);
            default ->
                "UPDATE %1$s SET b = value FROM %1$s_parent WHERE %2$s AND num_nulls(b) = 1"
                        .formatted(
                                table,
                                columns.a().type().endsWith("rank") ? "name::ext.rank = a::ext.rank" : "name = a");
        };
    }

    Map<String, Object> request() {
        Map<String, ?> arguments = switch (columns.kind()) {
            case COPY -> Map.of("from", "a", "to", "b");
            case CLEAR -> Map.of("keys", List.of("a", "b"));
            default ->
                Map.of(
                        "column",
                        "b",
                        "parent_table",
                        table + "_parent",
                        "parent_column",
                        "value",
                        "on",
                        Map.of("a", "name"));
        };
        Map<String, Object> request =
                Job.request("plain", table, columns.kind(), arguments, "batch_size", 5, "max_sub_batch_size", 2);
        request.put("limits", Collections.singletonMap("archive_backlog", null));
        request.put("acknowledge", List.of(table + ".few", table + "_hook", table + ".aside"));
        return request;
    }

    @Override
    public String toString() {
        return "%s: %s from %s to %s, key (%s) of %s, %s"
                .formatted(
                        table, columns.kind(), columns.a().type(), columns.b().type(), keyColumns, key.type(), feature);
    }

    private static Columns copy(Values both) {
        return copy(both, both);
    }

    private static Columns copy(Values from, Values to) {
        return new Columns(COPY, from, to, null, null);
    }

    private static Columns clear(Values kept, Values cleared) {
        return new Columns(CLEAR, kept, cleared, null, null);
    }

    private static Columns fill(Values own, Values parentKey, Values filled) {
        return new Columns(FILL, own, filled, parentKey, null);
    }

    private static <T> List<T> shuffled(List<T> items, Random random) {
        List<T> copy = new ArrayList<>(items);
        Collections.shuffle(copy, random);
        return copy;
    }
}
