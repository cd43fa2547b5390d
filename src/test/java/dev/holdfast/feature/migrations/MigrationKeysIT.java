package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tables of every shape are walked completely, and cheaply. */
@Tag("slow")
class MigrationKeysIT {
    private static final AtomicInteger tables = new AtomicInteger();

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '`', textBlock = """
            k bigint      ; k ; 9223372036854775807 - n * 461168601842738790 / 8 - n
            k uuid        ; k ; md5(n::text)::uuid
            k text        ; k ; (ARRAY['it''s', 'back' || chr(92), '"é,{}"', 'NULL', E' \\n😀$$'])[1 + n % 5] || repeat(chr(39), (n - 1) / 5)
            k timestamptz ; k ; timestamptz '1890-10-25 00:59:59.99999Z' + n * interval '1 microsecond'
            k float8      ; k ; 0.1 + n * 2e-17::float8
            k bytea, c char(5), d date ; c, d, k ; int4send(n), n % 2, date '2020-01-01' - n % 3
            """)
    void cursorsRoundTripExactly(String columns, String key, String values) {
        String table = "keyed_" + tables.incrementAndGet();
        WORK.run("CREATE TABLE %s (%s, a int, b int, PRIMARY KEY (%s))", table, columns, key);
        WORK.run("INSERT INTO %s SELECT %s, 1, 2 FROM generate_series(1, 20) n", table, values);

        Job job = Rig.start(Job.clearing(table, "batch_size", 7, "max_sub_batch_size", 2));

        assertThat(job.awaitState("finished")).containsEntry("rows_changed", 20).containsEntry("last_error", null);
        assertThat(job.batches()).extracting(batch -> batch.get("rows_changed")).containsExactly(7, 7, 6);
        assertThat(WORK.dualKeyRows(table)).isZero();
    }

    @Test
    void aTableCalledUsersInAnotherSchemaWorksFromEstimateToConstraint() {
        String table = "\"Odd one\".\"Users\"";
        WORK.run("""
                CREATE SCHEMA "Odd one"; CREATE TABLE %1$s ("Name" text PRIMARY KEY, "A$$'" int, "select ""b\\" int);
                INSERT INTO %1$s SELECT 'O''Brien ' || n, 1, 2 FROM generate_series(1, 30) n""", table);
        Map<String, Object> keys = Map.of("keys", List.of("A$$'", "select \"b\\"));

        for (String spelling : List.of(table, "Odd one.Users")) {
            NODE.api()
                    .post("/migrations", Job.clearing(spelling, "arguments", keys, "dry_run", true))
                    .statusCode(200)
                    .body("estimated_rows", equalTo(30));
        }
        Job job = Rig.start(Job.clearing("Odd one.Users", "arguments", keys, "batch_size", 8));

        assertThat(job.finalizeRows()).containsEntry("rows_changed", 30);
        assertThat(job.tighten()).containsEntry("tightening", "done");
        assertThat(WORK.column("INSERT INTO %s AS u VALUES ('new', 1, 2) RETURNING u::text", table))
                .containsExactly("(new,1,)");
    }

    @Test
    void aPartitionedTableGoesThroughTheWholeSequence() {
        WORK.run("""
                CREATE TABLE parted (id int, region int, a int, b int, PRIMARY KEY (id, region), CHECK (num_nonnulls(b, a) > 0))
                  PARTITION BY LIST (region);
                CREATE TABLE parted_0 PARTITION OF parted FOR VALUES IN (0);
                CREATE TABLE parted_rest PARTITION OF parted DEFAULT PARTITION BY HASH (id);
                CREATE TABLE parted_1 PARTITION OF parted_rest FOR VALUES WITH (MODULUS 2, REMAINDER 0);
                CREATE TABLE parted_2 PARTITION OF parted_rest FOR VALUES WITH (MODULUS 2, REMAINDER 1);
                INSERT INTO parted SELECT n / 3, n % 3, 1, 2 FROM generate_series(1, 900) n""");
        NODE.api().post("/migrations", Job.clearing("parted", "dry_run", true)).body("estimated_rows", equalTo(900));
        Job job = Rig.start(Job.slowlyClearing("parted"));
        problem(NODE.api().post("/migrations", Job.clearing("parted_1")), 409, "already_exists");

        assertThat(job.finalizeRows()).containsEntry("rows_changed", 900).containsEntry("rows_total", 900);
        job.tighten();
        assertThat(WORK.checks("parted_2")).containsExactly("CHECK ((num_nonnulls(a, b) = 1))");
        assertThat(WORK.column("INSERT INTO parted_0 VALUES (5000, 0, 1, 2) RETURNING b"))
                .containsOnlyNulls();
        job.post("drop-guard").statusCode(200);
        await().until(() -> WORK.objectsOf(job.id()).isEmpty());
    }

    @Test
    void aHandfulOfRowsAmongAMillionIsFoundWithoutReadingTheRest() {
        WORK.run("""
                CREATE UNLOGGED TABLE sparse (id int PRIMARY KEY, a int, b int) WITH (autovacuum_enabled = false);
                INSERT INTO sparse SELECT n, 1, CASE WHEN n % 200000 = 7 THEN 2 END FROM generate_series(1, 1000000) n""");

        assertThat(Rig.start(Job.clearing("sparse")).finalizeRows()).containsEntry("rows_changed", 5);

        awaitStatistics("sparse", 5 + 1);
        assertThat(indexEntriesRead("sparse"))
                .as("the trial's 1,000 keys, and a few")
                .isLessThan(1100);
        assertThat(WORK.count("SELECT seq_tup_read FROM pg_stat_user_tables WHERE relname = 'sparse'"))
                .as("the trial's sample, and the two scans of the index build")
                .isEqualTo(2_010_000);
    }

    @Test
    void aCompositeKeyAndAColumnWithoutStatisticsDoNotMakeStatementsReadFurther() {
        WORK.run("""
                CREATE TABLE wide (site text, id int, old int, PRIMARY KEY (site, id)) WITH (autovacuum_enabled = false);
                INSERT INTO wide SELECT 'only', n, n FROM generate_series(1, 10000) n; ALTER TABLE wide ADD new bigint;
                CREATE TABLE wide_parent AS SELECT n AS old, n AS new FROM generate_series(1, 10000) n;
                CREATE UNIQUE INDEX ON wide_parent (old)""");
        Map<String, ?> arguments = Map.of(
                "column", "new", "parent_table", "wide_parent", "parent_column", "new", "on", Map.of("old", "old"));

        Rig.start(Job.request(
                        "work",
                        "wide",
                        "backfill_from_parent",
                        arguments,
                        "batch_size",
                        500,
                        "max_sub_batch_size",
                        100))
                .awaitState("finished");

        awaitStatistics("wide", 10_000 + 100);
        assertThat(indexEntriesRead("wide")).isLessThan(5 * 10_000);
    }

    @Test
    void aCopyOverAKeyWithOperatorsOfTwoSchemasReadsOnlyItsCandidates() {
        WORK.run("""
                CREATE TABLE mixed (site text, name ext.citext, a text, b varchar(9), PRIMARY KEY (site, name))
                  WITH (autovacuum_enabled = false);
                INSERT INTO mixed SELECT 'done', n, n, n FROM generate_series(1, 2000) n;
                INSERT INTO mixed SELECT 'open', (ARRAY['a', 'B'])[1 + n % 2] || n, n, CASE WHEN n % 5 > 0 THEN n END
                FROM generate_series(1, 10000) n""");
        Map<String, Object> request = Job.copying("mixed", "a", "b");
        request.putAll(Map.of("batch_size", 200, "max_sub_batch_size", 50));

        assertThat(Rig.start(request).awaitState("finished")).containsEntry("rows_changed", 2000);

        awaitStatistics("mixed", 2000);
        assertThat(indexEntriesRead("mixed")).isLessThan(1000 + 5 * 2000);
    }

    @Test
    void aColumnIsCopiedAndStaysInStep() {
        WORK.run("""
                CREATE TABLE copied (id int PRIMARY KEY, price numeric, rounded numeric(6, 1));
                INSERT INTO copied SELECT n, nullif(n, 5) / 3.0, CASE WHEN n <= 5 THEN 99 END FROM generate_series(1, 50) n""");

        Job job = Rig.start(Job.request("WORK", "Copied", "Copy_Column", Map.of("from", "PRICE", "to", "rounded")));

        assertThat(job.finalizeRows()).containsEntry("rows_changed", 50);
        WORK.run("UPDATE copied SET price = 7.77 WHERE id = 1; INSERT INTO copied VALUES (51, 1)");
        assertThat(WORK.count("SELECT count(*) FROM copied WHERE rounded IS NOT DISTINCT FROM round(price, 1)"))
                .isEqualTo(51);
    }

    @Test
    void anEmptyTableFinishes() {
        WORK.dualKeyTable("vacant", 0);

        assertThat(Rig.start(Job.clearing("vacant")).finalizeRows())
                .containsEntry("progress", 1.0)
                .containsEntry("rows_changed", 0);
    }

    /** The count includes the updates of the trial. */
    private static void awaitStatistics(String table, long updates) {
        await().until(() ->
                WORK.count("SELECT n_tup_upd FROM pg_stat_user_tables WHERE relname = '%s'", table) == updates);
    }

    private static long indexEntriesRead(String table) {
        return WORK.count("SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = '%s'", table);
    }
}
