package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What keeps a migration from doing more, or less, than its operator meant. */
@Tag("slow")
class MigrationSafeguardsIT {
    @Test
    void aCopyKeepsItsGuardUntilNoBatchCanRunAgain() {
        WORK.run("CREATE TABLE switched (id int PRIMARY KEY, a int, b int); INSERT INTO switched VALUES (1, 1, NULL)");
        Job job = Rig.start(Job.request("work", "switched", "copy_column", Map.of("from", "a", "to", "b")));
        job.awaitState("finished");

        problem(job.post("drop-guard"), 409, "invalid_state");

        job.finalizeRows();
        job.post("drop-guard").statusCode(200);
        job.awaitField("guarded", false);
        problem(job.post("finalize"), 409, "invalid_state");
    }

    @Test
    void anActionRefusesAFieldThatItWouldIgnore() {
        WORK.dualKeyTable("rehearsed", 3);
        Job job = Rig.start(Job.clearing("rehearsed"));
        job.finalizeRows();
        String tighten = "/migrations/" + job.id() + "/tighten";

        invalid(NODE.api().post(tighten, Map.of("dry_run", true)), "dry_run");
        invalid(NODE.api().post(tighten, "[]"), "body");
        invalid(NODE.api().post(tighten, "dry_run=true"), "body");

        assertThat(job.read()).containsEntry("tightening", "not_started");
        NODE.api().post(tighten, Map.of()).statusCode(202);
        job.awaitField("tightening", "done");
    }

    @Test
    void dependentsAreFoundAtEveryLevelThatHoldsTheRows() {
        WORK.run("""
                CREATE TABLE tiers (id int PRIMARY KEY, a int, b int) PARTITION BY RANGE (id);
                CREATE TABLE tiers_aside PARTITION OF tiers FOR VALUES FROM (0) TO (10);
                CREATE TABLE tiers_middle PARTITION OF tiers DEFAULT PARTITION BY RANGE (id);
                CREATE TABLE tiers_leaf PARTITION OF tiers_middle DEFAULT;
                CREATE VIEW of_aside AS SELECT b FROM tiers_aside;
                CREATE VIEW of_middle AS SELECT b FROM tiers_middle;
                CREATE VIEW of_root AS SELECT b FROM tiers""");

        NODE.api()
                .post("/migrations", Job.clearing("tiers_leaf", "dry_run", true))
                .body("unacknowledged", contains("of_middle", "of_root"));
        NODE.api()
                .post("/migrations", Job.clearing("tiers", "dry_run", true))
                .body("unacknowledged", contains("of_aside", "of_middle", "of_root"));
    }

    @Test
    void anIdThatComesAgainTakesOverNoEarlierObject() throws SQLException {
        WORK.run("CREATE TABLE again (id int PRIMARY KEY, a int, b int, c int, d int)");
        Job first = Rig.start(Job.clearing("again"));
        first.finalizeRows();
        first.tighten();
        NODE.stores().sql("DELETE FROM migrations WHERE id = " + first.id());
        Job second;
        try (Connection holder = NODE.stores().connect();
                Statement statement = holder.createStatement()) {
            // The lock keeps the node from moving the sequence on, as it does when one falls back.
            holder.setAutoCommit(false);
            statement.execute("SELECT FROM id_epoch FOR UPDATE");
            NODE.stores().sql("ALTER TABLE migrations ALTER id RESTART WITH " + first.id());
            second = Rig.start(Job.clearing("again", "arguments", Map.of("keys", List.of("c", "d"))));
        }
        second.finalizeRows();
        second.tighten();

        assertThat(second.id()).isEqualTo(first.id());
        assertThat(WORK.checks("again"))
                .containsExactly("CHECK ((num_nonnulls(a, b) = 1))", "CHECK ((num_nonnulls(c, d) = 1))");
        assertThat(WORK.column("INSERT INTO again VALUES (1, 1, 2, 3, 4) RETURNING again::text"))
                .containsExactly("(1,1,,3,)");
    }

    @Test
    void theProofFindsARowBehindSeveralSlicesOfOrphans() {
        WORK.run("""
                CREATE TABLE guardians (name int PRIMARY KEY, id int);
                CREATE TABLE wards (id int PRIMARY KEY, name int, guardian int);
                INSERT INTO wards SELECT n, n FROM generate_series(1, 20) n""");
        Map<String, Object> arguments = Map.of(
                "column", "guardian", "parent_table", "guardians", "parent_column", "id", "on", Map.of("name", "name"));
        Job job = Rig.start(Job.request("work", "wards", "backfill_from_parent", arguments, "batch_size", 3));
        job.awaitState("finished");
        WORK.run("INSERT INTO guardians VALUES (17, 7)");

        assertThat(job.finalizeRows()).containsEntry("rows_changed", 1);
        assertThat(WORK.column("SELECT id FROM wards WHERE guardian = 7")).containsExactly("17");
    }

    @Test
    void aSubBatchIsCutDownToItsBatch() {
        WORK.dualKeyTable("clamped", 3);

        NODE.api()
                .post("/migrations", Job.clearing("clamped", "batch_size", 10, "sub_batch_size", 11))
                .statusCode(201)
                .body("sub_batch_size", equalTo(10));
    }
}
