package dev.holdfast.feature.migrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Stores;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Nodes that are killed or frozen in the middle of a step. */
@Tag("slow")
class MigrationCrashIT {
    private static Cluster cluster;
    private static Db db;

    @BeforeAll
    static void start() {
        db = new Db("work", Stores.fresh().databaseUrl());
        db.enableTriggersWithGuards();
        cluster = Cluster.start(2, node -> node.env(db.setting()));
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void killsDuringBatchesIndexBuildAndTightenAreAllResumed() throws SQLException {
        Node node = cluster.node(0);
        cluster.node(1).freeze();
        db.dualKeyTable("in_batches", 20_000);
        db.dualKeyTable("in_index", 100);
        db.dualKeyTable("in_tighten", 100);
        Job tightening = Job.start(node, Job.clearing("in_tighten"));
        tightening.finalizeRows();
        Job batching = Job.start(node, Job.slowlyClearing("in_batches"));
        batching.awaitProgress();
        db.run("""
                CREATE FUNCTION stall() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
                  IF current_query() LIKE '%VALIDATE CONSTRAINT%' AND nextval('validations') = 1 THEN PERFORM pg_sleep(600); END IF;
                END $$;
                CREATE SEQUENCE validations; CREATE EVENT TRIGGER stall ON ddl_command_end EXECUTE FUNCTION stall()""");
        tightening.post("tighten").statusCode(202);
        db.awaitWaiting("VALIDATE CONSTRAINT");
        Job indexing = Job.start(node, Job.clearing("in_index"));
        db.awaitWaiting("CREATE INDEX");

        node.kill();
        assertThat(db.objectsOf(indexing.id())).contains("invalid index");
        assertThat(db.checks("in_tighten")).contains("CHECK ((num_nonnulls(a, b) = 1)) NOT VALID");
        assertThat(db.dualKeyRows("in_batches")).isPositive();
        node.start();
        cluster.node(1).resume();

        tightening.awaitField("tightening", "done");
        assertThat(db.checks("in_tighten")).containsExactly("CHECK ((num_nonnulls(a, b) = 1))");
        indexing.awaitState("finished");
        assertThat(db.objectsOf(indexing.id())).containsExactly("function", "index", "trigger");
        batching.patch(Map.of("batch_size", 10_000)).statusCode(200);
        batching.finish();
        batching.assertBatchesTile(20_000);
        db.assertEachRowChangedOnce("in_batches");
    }

    @Test
    void aFrozenNodeLosesItsClaimAndDoesNothingWhenItWakes() {
        db.dualKeyTable("contested", 20_000);
        Job job = Job.start(cluster.node(0), Job.slowlyClearing("contested"));
        job.awaitProgress();
        Node sleeper = cluster.node(
                (String) job.awaitThat(now -> now.get("node") != null).get("node"));
        Node other = cluster.node(sleeper.equals(cluster.node(0)) ? 1 : 0);
        job = job.via(other);

        sleeper.freeze();
        try {
            job.awaitField("node", other.name());
            job.awaitProgress();
            job.post("pause").statusCode(200);
        } finally {
            sleeper.resume();
        }
        Map<String, Object> paused = job.awaitField("node", null);
        long left = db.dualKeyRows("contested");
        await().until(() -> sleeper.log().contains("lost its claim"));

        assertThat(job.read()).isEqualTo(paused);
        assertThat(db.dualKeyRows("contested")).isEqualTo(left);
        job.via(sleeper).post("resume").statusCode(200);
        job.patch(Map.of("batch_size", 10_000)).statusCode(200);
        job.finish();
        job.assertBatchesTile(20_000);
        db.assertEachRowChangedOnce("contested");
    }
}
