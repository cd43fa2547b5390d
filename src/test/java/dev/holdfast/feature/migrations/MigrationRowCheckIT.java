package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static dev.holdfast.harness.Api.invalid;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.hasItem;
import static org.hamcrest.Matchers.not;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A trigger or constraint that refuses only rows beyond the trial's sample stops a migration before its first change. */
@Tag("slow")
class MigrationRowCheckIT {
    private static final AtomicInteger tables = new AtomicInteger();

    /** The first and the last 300 rows need the change. The last lie beyond the 10,000 rows of the trial. */
    private static final String TABLE = """
            CREATE TABLE @ (id int PRIMARY KEY, a int, b int, c int) WITH (autovacuum_enabled = false);
            INSERT INTO @ SELECT n, CASE WHEN n NOT BETWEEN 301 AND 10100 THEN n END, NULL, n FROM generate_series(1, 10400) n;
            CREATE TABLE @_parent (id int PRIMARY KEY, b int); INSERT INTO @_parent SELECT a, a FROM @ WHERE a > 0;
            CREATE FUNCTION @_hook() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
              IF NEW.id <> 10333 THEN RETURN NEW; END IF;
              IF TG_ARGV[0] = 'raise' THEN RAISE 'not this row'; END IF;
              IF TG_ARGV[0] = 'skip' THEN RETURN NULL; END IF;
              RETURN OLD;
            END $$;
            """;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            copy  | CREATE TRIGGER hook BEFORE UPDATE ON @ FOR EACH ROW EXECUTE FUNCTION @_hook('raise') | not this row
            clear | CREATE TRIGGER hook BEFORE UPDATE ON @ FOR EACH ROW EXECUTE FUNCTION @_hook('skip')  | skips updates
            fill  | CREATE CONSTRAINT TRIGGER hook AFTER UPDATE ON @ INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION @_hook('raise') | not this row
            clear | ALTER TABLE @ ADD CONSTRAINT late CHECK (id <> 10333 OR b IS NOT NULL)               | constraint "late"
            copy  | ALTER TABLE @ ADD CONSTRAINT late CHECK (c <> 10333) NOT VALID                       | constraint "late"
            copy  | ALTER TABLE @ ADD CONSTRAINT late CHECK (c <> 10333 OR current_setting('application_name') !~ 'holdfast') | constraint "late"
            copy  | DELETE FROM @_parent WHERE id = 10333; ALTER TABLE @ ADD FOREIGN KEY (b) REFERENCES @_parent | foreign key
            clear | ALTER TABLE @ ADD CONSTRAINT @_once UNIQUE (b); CREATE TABLE @_child (b int CONSTRAINT late REFERENCES @ (b)); INSERT INTO @_child VALUES (-10333) | foreign key
            fill  | CREATE INDEX ON @ ((1 / (b - 10333)))                                                | division by zero
            copy  | ALTER TABLE @ ADD d int GENERATED ALWAYS AS (1 / (b - 10333)) STORED                 | division by zero
            copy  | ALTER TABLE @ ADD CHECK (b > 0), ALTER b TYPE smallint; INSERT INTO @ SELECT n FROM generate_series(10401, 100400) n; INSERT INTO @ VALUES (100401, 99999) | out of range
            copy  | ALTER TABLE @ ALTER a TYPE text, ALTER b TYPE text; CREATE INDEX ON @ (b); INSERT INTO @ SELECT 20000, string_agg(md5(n::text), '') FROM generate_series(1, 200) n | index row size
            copy  | ALTER TABLE @ RENAME TO @_leaf; CREATE TABLE @ (LIKE @_leaf, PRIMARY KEY (id)) PARTITION BY RANGE (id); ALTER TABLE @ ATTACH PARTITION @_leaf DEFAULT; ALTER TABLE @_leaf ADD CONSTRAINT late CHECK (b <> 10333) | constraint "late"
            copy  | UPDATE @ SET b = 10333 WHERE id = 10399; CREATE UNIQUE INDEX ON @ (a); CREATE UNIQUE INDEX ON @ (b) | duplicate key
            """)
    void aRowThatWouldBeRefusedFailsTheMigrationWithNothingChanged(String rule, String obstacle, String cause) {
        String table = create(rule, obstacle);
        String before = contents(table);

        Job job = Rig.start(request(rule, table));

        Map<String, Object> ended = job.awaitThat(now -> !now.get("state").equals("active"));
        assertThat(ended).containsEntry("state", "failed").containsEntry("step", "check_values");
        assertThat((String) ended.get("last_error")).contains("Nothing was changed", cause);
        assertThat(contents(table)).isEqualTo(before);
        assertThat(WORK.objectsOf(job.id())).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            copy  | UPDATE @ SET a = 1 WHERE id = 10333; CREATE UNIQUE INDEX @_index ON @ (b)
            copy  | CREATE UNIQUE INDEX ON @ (a); CREATE UNIQUE INDEX @_index ON @ ((b % 10333))
            copy  | ALTER TABLE @ ADD CONSTRAINT @_index EXCLUDE (b WITH =)
            fill  | CREATE UNIQUE INDEX ON @ (a); CREATE UNIQUE INDEX @_index ON @ (b)
            clear | UPDATE @ SET c = 1 WHERE id = 10333; CREATE UNIQUE INDEX @_index ON @ (c) WHERE b IS NULL
            """)
    void anIndexInWhichChangedRowsCouldCollideIsRefusedByName(String rule, String index) {
        String table = create(rule, index);

        invalid(NODE.api().post("/migrations", request(rule, table)), "table")
                .body("detail", containsString(table + "_index"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            copy  | CREATE UNIQUE INDEX ON @ (b, id)
            copy  | CREATE UNIQUE INDEX ON @ (a); CREATE UNIQUE INDEX ON @ (b)
            fill  | CREATE UNIQUE INDEX ON @_parent (b); CREATE UNIQUE INDEX ON @ (a, c); CREATE UNIQUE INDEX ON @ (b, c)
            clear | CREATE UNIQUE INDEX @_index ON @ (b) WHERE b IS NOT NULL
            copy  | CREATE TRIGGER hook BEFORE UPDATE ON @ FOR EACH ROW EXECUTE FUNCTION @_hook('undo')
            """)
    void whatRefusesNoRowLetsTheMigrationEndRight(String rule, String dependent) {
        String table = create(rule, dependent);

        assertThat(Rig.start(request(rule, table)).awaitState("finished"))
                .containsEntry("rows_changed", 600)
                .containsEntry("last_error", null);
        assertThat(WORK.count(
                        "SELECT count(*) FROM %s WHERE a > 0 AND b IS DISTINCT FROM %s",
                        table, rule.equals("clear") ? "NULL" : "a"))
                .isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "clear, 'CHECK (num_nonnulls(a, b) >= 1), ADD FOREIGN KEY (b) REFERENCES @ NOT VALID'",
        "copy, CHECK (id > 0)"
    })
    void whatIsProvedHarmlessCostsNoCheck(String rule, String constraint) {
        String table = create(rule, """
                CREATE INDEX ON @ (b); CREATE UNIQUE INDEX ON @ (c) WHERE c > 0; ALTER TABLE @ ADD FOREIGN KEY (c) REFERENCES @;
                CREATE TRIGGER hook BEFORE INSERT ON @ FOR EACH ROW EXECUTE FUNCTION @_hook('raise');
                ALTER TABLE @ ADD\s""" + constraint);
        Map<String, Object> request = request(rule, table);
        request.put("dry_run", true);

        NODE.api().post("/migrations", request).statusCode(200).body("statements.step", not(hasItem("check_values")));
    }

    @Test
    void aValueThatWasWrittenBehindTheCheckAndDoesNotFitStillFailsItWithNothingChanged() {
        String table = create("copy", "ALTER TABLE @ ADD CHECK (b <> 10333), ALTER b TYPE smallint");
        Job job = Rig.start(request("copy", table));
        job.awaitState("failed");
        WORK.run("UPDATE %1$s SET a = 1 WHERE id = 10333; UPDATE %1$s SET a = 99999 WHERE id = 1", table);
        String before = contents(table);

        job.post("retry").statusCode(200);

        Map<String, Object> ended = job.awaitThat(now -> !now.get("state").equals("active"));
        assertThat(ended).containsEntry("state", "failed").containsEntry("step", "check_values");
        assertThat((String) ended.get("last_error")).contains("Nothing was changed", "out of range");
        assertThat(contents(table)).isEqualTo(before);
    }

    @Test
    void theCheckWaitsForALockedRowAndRetryGoesOnOnceTheRefusedRowIsRepaired() throws SQLException {
        String table = create("copy", "ALTER TABLE @ ADD CHECK (b <> 10333)");
        Job job;
        try (Connection writer = WORK.holding("SELECT FROM " + table + " WHERE id = 200 FOR UPDATE")) {
            job = Rig.start(request("copy", table));
            job.awaitHold("lock");
            writer.rollback();
        }
        assertThat((String) job.awaitState("failed").get("last_error")).contains("after the key");

        WORK.run("UPDATE %s SET a = 1 WHERE id = 10333", table);
        job.post("retry").statusCode(200);

        assertThat(job.awaitState("finished")).containsEntry("rows_changed", 600);
    }

    private static String create(String rule, String dependent) {
        String table = "checked_" + tables.incrementAndGet();
        WORK.run(
                "%s",
                (TABLE + (rule.equals("clear") ? "UPDATE @ SET b = -id; CLUSTER @ USING @_pkey;" : "") + dependent)
                        .replace("@", table));
        return table;
    }

    private static Map<String, Object> request(String rule, String table) {
        Map<String, Object> request = switch (rule) {
            case "clear" -> Job.clearing(table);
            case "copy" -> Job.copying(table, "a", "b");
            default ->
                Job.request(
                        "work",
                        table,
                        "backfill_from_parent",
                        Map.of(
                                "column",
                                "b",
                                "parent_table",
                                table + "_parent",
                                "parent_column",
                                "b",
                                "on",
                                Map.of("a", "id")));
        };
        request.put(
                "acknowledge",
                List.of(table + ".late", table + "." + table + "_once", table + "_child.late", table + "_index"));
        return request;
    }

    private static String contents(String table) {
        return WORK.column("SELECT md5(string_agg(t::text, ' ' ORDER BY id)) FROM %s t", table)
                .get(0);
    }
}
