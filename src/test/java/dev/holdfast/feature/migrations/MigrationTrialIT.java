package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.hamcrest.Matchers.containsString;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What cannot work is found before anything changes, and what is found only later never passes for finished. */
@Tag("slow")
class MigrationTrialIT {
    private static final AtomicInteger tables = new AtomicInteger();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            clear | ALTER TABLE @ ADD CONSTRAINT late CHECK (id < 400 OR b IS NOT NULL)                          | constraint "late"
            clear | CREATE DOMAIN @_set AS int CHECK (VALUE IS NOT NULL); DELETE FROM @; ALTER TABLE @ ALTER b TYPE @_set | domain
            clear | ALTER TABLE @ REPLICA IDENTITY NOTHING; CREATE PUBLICATION @_out FOR TABLE @                 | replica identity
            copy  | UPDATE @ SET a = 7 WHERE id = 400; CREATE UNIQUE INDEX ON @ (b)                              | duplicate key
            copy  | ALTER TABLE @ ADD FOREIGN KEY (b) REFERENCES @_parent (id) INITIALLY DEFERRED NOT VALID      | foreign key
            copy  | ALTER TABLE @ ALTER a SET NOT NULL, ALTER b SET NOT NULL, ALTER b ADD GENERATED ALWAYS AS IDENTITY | DEFAULT
            fill  | ALTER TABLE @_parent ADD UNIQUE (name) DEFERRABLE                                            | unique index
            fill  | ALTER TABLE @_parent ADD UNIQUE (name); CREATE TABLE @_heir () INHERITS (@_parent)           | unique index
            fill  | ALTER TABLE @_parent ALTER name TYPE ext.citext; ALTER TABLE @ ALTER a TYPE ext.citext; CREATE UNIQUE INDEX ON @_parent (name text_ops) | unique index
            fill  | ALTER TABLE @_parent ALTER name TYPE text COLLATE ext.blind; ALTER TABLE @ ALTER a TYPE text; CREATE UNIQUE INDEX ON @_parent (name COLLATE "C") | unique index
            """)
    void whatWouldFailHalfwayIsRefused(String rule, String obstacle, String cause) {
        String table = "tried_" + tables.incrementAndGet();
        WORK.run(("""
                CREATE TABLE @ (id int PRIMARY KEY, a int, b int); CREATE TABLE @_parent (id int PRIMARY KEY, name int);
                INSERT INTO @ SELECT n, n, -n FROM generate_series(1, 500) n;
                """ + obstacle).replace("@", table));
        Map<String, Object> request = switch (rule) {
            case "clear" -> Job.clearing(table);
            case "copy" -> Job.copying(table, "a", "b");
            default -> filling(table, table + "_parent", "id", "name");
        };
        request.put("acknowledge", List.of(table + ".late", table + "_out"));

        problem(NODE.api().post("/migrations", request), 400, "invalid_argument")
                .body("detail", containsString(cause));

        assertThat(WORK.count("SELECT count(*) FROM %s WHERE b IS DISTINCT FROM -id", table))
                .isZero();
    }

    @Test
    void aBackfillMustNotReadWhatItWrites() {
        WORK.run("CREATE TABLE chained (id int PRIMARY KEY, a int, b int)");

        invalid(NODE.api().post("/migrations", filling("chained", "chained", "b", "id")), "arguments.column");
    }

    @Test
    void aColumnInsideThePartitionKeyOfAnAncestorCannotChange() {
        WORK.run("""
                CREATE TABLE routed (id int, a int, b int) PARTITION BY LIST ((b % 2));
                CREATE TABLE routed_odd PARTITION OF routed (PRIMARY KEY (id)) FOR VALUES IN (1)""");

        invalid(NODE.api().post("/migrations", Job.clearing("routed_odd")), "arguments.keys")
                .body("detail", containsString("partition key"));
    }

    @Test
    void aConstraintThatOnlyTheOldRowsBreakIsNoObstacleAndNorIsALockedRow() throws SQLException {
        WORK.run("""
                CREATE TABLE awaited (id int PRIMARY KEY, a int, b int); INSERT INTO awaited VALUES (1, 1), (2, 2);
                ALTER TABLE awaited ADD CHECK (b IS NOT NULL) NOT VALID""");
        Map<String, Object> request = Job.copying("awaited", "a", "b");
        request.put("dry_run", true);

        try (Connection writer = WORK.holding("UPDATE awaited SET b = 9 WHERE id = 1")) {
            NODE.api().post("/migrations", request).statusCode(200);
            writer.commit();
        }

        assertThat(WORK.column("SELECT b FROM awaited ORDER BY id")).containsExactly("9", null);
    }

    @Test
    void aWriteThatIsTooLongForTheCopyFailsEvenIfItBeginsAsTheCopyDoes() {
        WORK.run("CREATE TABLE cut (id int PRIMARY KEY, a text, b varchar(5)); INSERT INTO cut VALUES (1, 'abcde')");
        Rig.start(Job.copying("cut", "a", "b")).awaitState("finished");

        assertThatThrownBy(() -> WORK.run("UPDATE cut SET a = 'abcdefgh'")).hasMessageContaining("too long");
    }

    @Test
    void aValueThatDoesNotFitFarBeyondTheTrialFailsTheMigrationBeforeItsGuard() {
        WORK.run("""
                CREATE UNLOGGED TABLE far (id int PRIMARY KEY, a text, b varchar(5));
                INSERT INTO far SELECT generate_series(1, 100000); INSERT INTO far VALUES (100001, 'abcdefgh')""");
        Job job = Rig.start(Job.copying("far", "a", "b"));

        assertThat((String) job.awaitState("failed").get("last_error")).contains("Nothing was changed", "too long");
        assertThat(WORK.objectsOf(job.id())).isEmpty();

        WORK.run("UPDATE far SET a = 'abc' WHERE id = 100001");
        job.post("retry").statusCode(200);
        assertThat(job.awaitState("finished")).containsEntry("rows_changed", 1);
    }

    @Test
    void anEarlierGuardWithAnotherRuleForTheColumnMustGoFirst() {
        WORK.run("CREATE TABLE twice (id int PRIMARY KEY, a int, b int, c int)");
        Job first = Rig.start(Job.copying("twice", "a", "b"));
        first.finalizeRows();

        invalid(NODE.api().post("/migrations", Job.copying("twice", "c", "b")), "table")
                .body("detail", containsString("zz_holdfast_" + first.id()));

        first.post("drop-guard").statusCode(200);
        first.awaitField("step", null);
        Rig.start(Job.copying("twice", "c", "b")).awaitState("finished");
    }

    @Test
    void aMigrationWhoseGuardIsDisabledIsNotFinalized() {
        WORK.dualKeyTable("unguarded", 3);
        Job job = Rig.start(Job.clearing("unguarded"));
        job.awaitState("finished");
        WORK.run("ALTER TABLE unguarded DISABLE TRIGGER USER");

        job.post("finalize").statusCode(202);

        assertThat((String) job.awaitState("failed").get("last_error")).contains("guard trigger is disabled");
        WORK.run("ALTER TABLE unguarded ENABLE TRIGGER USER");
        job.post("retry").statusCode(200);
        job.awaitState("finalized");
    }

    private static Map<String, Object> filling(String table, String parent, String parentColumn, String parentKey) {
        return Job.request(
                "work",
                table,
                "backfill_from_parent",
                Map.of(
                        "column",
                        "b",
                        "parent_table",
                        parent,
                        "parent_column",
                        parentColumn,
                        "on",
                        Map.of("a", parentKey)));
    }
}
