package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Statements that fail or time out, and databases that go away. */
@Tag("slow")
class MigrationFailuresIT {
    @Test
    void anEarlyBatchIsSplitAfterLaterOnesExistAndNoRangeIsRunTwiceOrSkipped() throws SQLException {
        WORK.dualKeyTable("split", 400);
        Job job = Rig.start(Job.clearing("split", "batch_size", 100, "sub_batch_size", 10, "pause_ms", 3_600_000));
        job.awaitField("rows_changed", 10);

        try (Connection writer = WORK.holding("SELECT FROM split WHERE id = 50 FOR UPDATE")) {
            job.patch(Map.of("pause_ms", 0)).statusCode(200);
            await().until(job::batches, batches -> batches.stream().anyMatch(batch -> batch.get("split_from") != null));
            assertThat(job.batches().get(1)).containsEntry("after", List.of("100"));
            writer.rollback();
        }

        assertThat(job.awaitState("finished")).containsEntry("rows_changed", 400);
        job.assertBatchesTile(400);
        WORK.assertEachRowChangedOnce("split");
    }

    @Test
    void aBatchThatKeepsTimingOutIsSplitUntilItsStatementsFit() {
        WORK.dualKeyTable("slow", 300);
        WORK.onUpdateOnceGuarded("slow", "IF NEW.id <= 20 THEN PERFORM pg_sleep(0.02); END IF");

        Job job = Rig.start(Job.clearing("slow", "batch_size", 100, "statement_timeout_ms", 200));

        assertThat((String) job.awaitState("finished").get("last_error")).contains("statement timeout");
        assertThat(job.batches()).anyMatch(batch -> batch.get("split_from") != null);
        job.assertBatchesTile(300);
        WORK.assertEachRowChangedOnce("slow");
    }

    @Test
    void aFailingRowFailsTheMigrationVisiblyAndRetryGoesOnFromThere() {
        WORK.dualKeyTable("poisoned", 300);
        WORK.onUpdateOnceGuarded("poisoned", "IF NEW.id = 150 THEN RAISE 'row is poisoned'; END IF");
        Job job = Rig.start(Job.clearing("poisoned", "batch_size", 100));

        Map<String, Object> failed = job.awaitState("failed");

        assertThat(failed).containsEntry("rows_changed", 200).containsEntry("step", "run_batches");
        assertThat((String) failed.get("last_error")).contains("row is poisoned");
        assertThat(NODE.api().list("/migrations/{}/batches?state=failed", job.id()))
                .singleElement()
                .satisfies(batch -> {
                    assertThat(batch).containsEntry("attempts", 3).containsEntry("through", List.of("200"));
                    assertThat((String) batch.get("last_error")).contains("row is poisoned");
                });
        assertThat(NODE.metric("holdfast_migration_failures_total", "cause=error"))
                .isGreaterThanOrEqualTo(3);

        WORK.onUpdate("poisoned", "NULL");
        job.post("retry").statusCode(200);
        job.awaitState("finished");
        WORK.assertEachRowChangedOnce("poisoned");
    }

    /** With the temporary index gone, finding rows has to call a cast whose speed the test sets. */
    @Test
    void aQueryForBoundsThatTimesOutNarrowsOrFailsAndNeverLoops() {
        WORK.run("""
                CREATE TYPE mood AS ENUM ('fine'); CREATE TABLE delay AS SELECT 0::float8 AS seconds;
                CREATE FUNCTION score(mood) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
                  IF current_query() LIKE '%slice AS MATERIALIZED%' THEN PERFORM pg_sleep(seconds) FROM delay; END IF;
                  RETURN 1; END $$;
                CREATE CAST (mood AS int) WITH FUNCTION score AS ASSIGNMENT;
                CREATE TABLE bounded (id int PRIMARY KEY, mood mood, score int);
                INSERT INTO bounded SELECT n, 'fine' FROM generate_series(1, 81) n""");
        Job job = Rig.start(Job.request(
                "work",
                "bounded",
                "copy_column",
                Map.of("from", "mood", "to", "score"),
                "batch_size",
                1,
                "pause_ms",
                3_600_000));
        job.awaitField("rows_changed", 1);
        job.post("pause").statusCode(200);
        WORK.run(
                "DROP INDEX %s",
                WORK.column(
                                "SELECT indexname FROM pg_indexes WHERE tablename = 'bounded' AND indexname LIKE 'holdfast%'")
                        .get(0));
        job.patch(Map.of("batch_size", 80, "pause_ms", 0, "statement_timeout_ms", 100))
                .statusCode(200);

        WORK.run("UPDATE delay SET seconds = 1");
        job.post("resume").statusCode(200);
        assertThat((String) job.awaitState("failed").get("last_error")).contains("statement timeout");

        WORK.run("UPDATE delay SET seconds = 0.001");
        job.post("retry").statusCode(200);
        assertThat(job.awaitState("finished")).containsEntry("rows_changed", 81);
        assertThat(job.batches()).hasSizeGreaterThan(2);
        job.assertBatchesTile(81);
    }

    @Test
    void aDatabaseThatGoesReadOnlyInMidBatchIsWaitedFor() {
        WORK.dualKeyTable("frozen", 3000);
        Job job = Rig.start(Job.slowlyClearing("frozen"));
        job.awaitProgress();

        Rig.configure("default_transaction_read_only", "on");
        try {
            assertThat(job.awaitHold("read_only")).contains("read-only transaction");
            await().until(() -> NODE.metric("holdfast_migration_failures_total", "cause=read_only") > 2);
            assertThat(job.read()).containsEntry("state", "active");
        } finally {
            Rig.configure("default_transaction_read_only", "DEFAULT");
        }

        assertThat(job.finish()).containsEntry("rows_changed", 3000).containsEntry("hold", null);
        WORK.assertEachRowChangedOnce("frozen");
    }

    @Test
    void aTableThatIsDroppedFailsItsMigrationAndCancelStillTidiesUp() {
        WORK.dualKeyTable("doomed", 3000);
        Job job = Rig.start(Job.slowlyClearing("doomed"));
        job.awaitProgress();

        WORK.run("DROP TABLE doomed");

        assertThat((String) job.awaitState("failed").get("last_error")).contains("doomed");
        job.post("cancel").statusCode(200);
        job.awaitField("step", null);
        assertThat(WORK.objectsOf(job.id())).isEmpty();
    }

    @Test
    void aDatabaseThatCannotBeReachedIsWaitedFor() {
        WORK.dualKeyTable("distant", 3000);
        Job job = Rig.start(Job.slowlyClearing("distant", "database", "proxied"));
        job.awaitProgress();

        Rig.PROXY.cut();
        try {
            job.awaitHold("unavailable");
            problem(NODE.api().post("/migrations", Job.clearing("distant", "database", "proxied")), 503, "unavailable");
        } finally {
            Rig.PROXY.restore();
        }

        job.finish();
        WORK.assertEachRowChangedOnce("distant");
    }

    @Test
    void aLongTransactionDelaysTheDdlAndNotTheApplication() throws SQLException {
        WORK.dualKeyTable("busy", 10);
        Job job;
        try (Connection writer = WORK.holding("INSERT INTO busy VALUES (99, 1, 2)")) {
            job = Rig.start(Job.clearing("busy"));
            assertApplicationGetsThrough(job, "CREATE OR REPLACE TRIGGER");
            WORK.awaitWaiting("CREATE OR REPLACE TRIGGER");
            // This would be a deadlock if the migration held any lock on the table while it waits.
            try (Statement alter = writer.createStatement()) {
                alter.execute("ALTER TABLE busy ALTER a SET STATISTICS 50");
            }
            writer.commit();
        }
        job.awaitState("finished");
        assertThat(WORK.dualKeyRows("busy"))
                .as("the row that was committed after the start")
                .isZero();
        job.finalizeRows();

        try (Connection reader = WORK.holding("SELECT FROM busy")) {
            job.post("tighten").statusCode(202);
            assertApplicationGetsThrough(job, "ADD CONSTRAINT");
            reader.commit();
        }
        job.awaitField("tightening", "done");
    }

    private static void assertApplicationGetsThrough(Job job, String ddl) {
        WORK.awaitWaiting(ddl);
        WORK.run("SET lock_timeout = '2s'; UPDATE busy SET a = 1 WHERE id = 1");
        assertThat(job.awaitHold("lock")).contains("processes");
    }
}
