package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What an operator sees of a running migration, and does to it. */
@Tag("slow")
class MigrationControlIT {
    @Test
    void progressIsTruthfulAndTuningTakesEffectAtOnce() {
        WORK.dualKeyTable("watched", 2000);
        double counted = NODE.metric("holdfast_migration_rows_changed_total", "database=work");
        Job job = Rig.start(Job.slowlyClearing("watched"));

        Map<String, Object> running = job.awaitThat(now ->
                (int) now.get("rows_changed") >= 100 && now.get("eta_seconds") instanceof Integer eta && eta <= 60);
        assertThat(running)
                .containsEntry("step", "run_batches")
                .containsEntry("node", "local")
                .containsEntry("rows_total", 2000);
        assertThat((double) running.get("progress")).isEqualTo((int) running.get("rows_changed") / 2000.0);
        assertThat((int) running.get("eta_seconds")).isBetween(2, 60);

        job.patch(Map.of("pause_ms", 3_600_000, "sub_batch_size", 3))
                .statusCode(200)
                .body("sub_batch_size", equalTo(3));
        await().until(() -> NODE.metric("holdfast_migration_progress", "migration=" + job.id()) > 0);
        assertThat(job.finish())
                .containsEntry("rows_changed", 2000)
                .containsEntry("progress", 1.0)
                .containsEntry("eta_seconds", null);
        assertThat(NODE.metric("holdfast_migration_rows_changed_total", "database=work"))
                .isEqualTo(counted + 2000);
        assertThat(NODE.api().list("/migrations?state=finished&limit=1"))
                .anyMatch(listed -> listed.get("table").equals("watched"));
    }

    @Test
    void theSubBatchShrinksWhenRowsAreSlowAndGrowsWhenTheyAreFast() {
        WORK.dualKeyTable("tuned", 3000);
        WORK.onUpdateOnceGuarded("tuned", "PERFORM pg_sleep(0.005)");

        Job job = Rig.start(Job.clearing("tuned", "sub_batch_size", 50, "pause_ms", 10));

        job.awaitThat(now -> (int) now.get("sub_batch_size") < 15);
        WORK.onUpdate("tuned", "NULL");
        job.awaitThat(now -> (int) now.get("sub_batch_size") > 50);
        job.finish();
    }

    @Test
    void aPauseStaysWheneverItArrivesAndNoRowChangesAfterItsAnswer() {
        WORK.dualKeyTable("paused", 5000);
        Job job = Rig.start(Job.clearing("paused", "batch_size", 1));

        for (int round = 0; round < 12; round++) {
            job.post("pause").statusCode(200).body("state", equalTo("paused"));
            Map<String, Object> paused = job.awaitField("node", null);
            assertThat(paused).containsEntry("state", "paused").containsEntry("eta_seconds", null);
            assertThat(paused).containsEntry("rows_changed", 5000 - (int) WORK.dualKeyRows("paused"));
            job.post("resume").statusCode(200);
            if (round % 3 == 0) {
                job.awaitProgress();
            }
        }
        job.post("pause").statusCode(200);
        long left = WORK.dualKeyRows("paused");
        await().during(Duration.ofMillis(1200)).until(() -> WORK.dualKeyRows("paused") == left);

        job.patch(Map.of("batch_size", 5000, "sub_batch_size", 1000)).statusCode(200);
        assertThat(job.finalizeRows()).containsEntry("rows_changed", 5000);
        WORK.assertEachRowChangedOnce("paused");
    }

    @Test
    void itEndsAtItsBoundHoweverFastRowsArriveAndTheGuardCoversThem() {
        WORK.dualKeyTable("growing", 300);
        Job job = Rig.start(Job.slowlyClearing("growing"));

        job.awaitThat(now -> {
            WORK.run(
                    "INSERT INTO growing SELECT (SELECT max(id) FROM growing) + n, 1, 2 FROM generate_series(1, 500) n");
            return now.get("state").equals("finished");
        });

        job.assertBatchesTile(300);
        assertThat(job.number("rows_changed")).isEqualTo(300);
        assertThat(WORK.dualKeyRows("growing")).isZero();
    }

    @Test
    void theGuardRepairsAnOldRowThatIsSavedAndCancelRemovesIt() {
        WORK.dualKeyTable("cancelled", 5000);
        WORK.onUpdateOnceGuarded("cancelled", "NEW.b := 9");
        Job job = Rig.start(Job.slowlyClearing("cancelled", "acknowledge", List.of("cancelled_hook")));
        job.awaitProgress();
        assertThat(WORK.column("UPDATE cancelled SET a = 5 WHERE id = 5000 RETURNING b"))
                .containsOnlyNulls();
        problem(
                NODE.api().post("/migrations", Job.clearing("cancelled", "acknowledge", List.of("cancelled_hook"))),
                409,
                "already_exists");
        for (String action : List.of("resume", "retry", "tighten", "drop-guard")) {
            problem(job.post(action), 409, "invalid_state");
        }

        job.post("cancel").statusCode(200).body("state", equalTo("cancelled"));

        assertThat((double) job.awaitField("step", null).get("progress")).isLessThan(1);
        assertThat(WORK.objectsOf(job.id())).isEmpty();
        for (String action : List.of("pause", "resume", "cancel", "finalize")) {
            problem(job.post(action), 409, "invalid_state");
        }
        Rig.start(Job.clearing("cancelled", "acknowledge", List.of("cancelled_hook")))
                .awaitState("finished");
    }

    @Test
    void cancelInterruptsAnIndexBuildAndLeavesNothing() throws SQLException {
        WORK.dualKeyTable("building", 100);
        Job job;
        try (Connection old = WORK.holding("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")) {
            job = Rig.start(Job.clearing("building"));
            WORK.awaitWaiting("CREATE INDEX");

            job.post("cancel").statusCode(200);

            job.awaitField("step", null);
            old.rollback();
        }
        assertThat(WORK.objectsOf(job.id())).isEmpty();
        assertThat(WORK.dualKeyRows("building")).isEqualTo(100);
    }

    @Test
    void finalizeFindsRowsThatGotPastTheGuard() {
        WORK.dualKeyTable("sneaked", 10);
        Job job = Rig.start(Job.clearing("sneaked"));
        job.awaitState("finished");
        WORK.run("SET session_replication_role = replica; INSERT INTO sneaked VALUES (0, 1, 2), (99, 1, 2)");

        assertThat(job.finalizeRows()).containsEntry("rows_changed", 12);
        assertThat(WORK.dualKeyRows("sneaked")).isZero();
    }

    @Test
    void rowsThatKeepComingBackFailTheMigrationVisibly() {
        WORK.dualKeyTable("stubborn", 200);
        WORK.onUpdateOnceGuarded("stubborn", "IF NEW.id = 144 THEN RETURN NULL; END IF");

        Job job = Rig.start(Job.clearing("stubborn"));

        assertThat((String) job.awaitState("failed").get("last_error")).contains("the key [144]");
        problem(job.post("tighten"), 409, "invalid_state");
    }

    @Test
    void aConstraintThatFailsValidationIsTakenAwayAgain() {
        WORK.dualKeyTable("invalid", 10);
        Job job = Rig.start(Job.clearing("invalid"));
        job.finalizeRows();
        WORK.run("SET session_replication_role = replica; INSERT INTO invalid VALUES (99, 1, 2)");

        Map<String, Object> failed = job.tighten();

        assertThat(failed).containsEntry("tightening", "failed");
        assertThat((String) failed.get("last_error")).contains("violated by some row");
        assertThat(WORK.checks("invalid")).containsExactly("CHECK ((num_nonnulls(a, b) >= 1))");
        job.finalizeRows();
        assertThat(job.tighten()).containsEntry("tightening", "done");
        assertThat(WORK.checks("invalid")).containsExactly("CHECK ((num_nonnulls(a, b) = 1))");
    }
}
