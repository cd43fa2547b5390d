package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.migrations.Db;
import dev.holdfast.feature.migrations.ForgeApplication;
import dev.holdfast.feature.migrations.Job;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/**
 * Cleans the example's notes three times, each on a fresh copy: with one UPDATE, with a migration that does not pause, and
 * with the first minute of a migration at its default settings beside a writer.
 *
 * <pre>bin/benchmark MigrationBench -Dnotes=1000000</pre>
 */
class MigrationBench {
    private static final long NOTES = Long.getLong("notes", 1_000_000);
    private static final long DUAL = NOTES / 100 * 79;
    private static final Duration WRITER_ALONE = Duration.ofSeconds(Math.max(5, Math.min(20, NOTES / 30_000)));
    /** Its batches all take the same pace, and the whole would take a quarter of an hour. */
    private static final Duration AT_DEFAULTS = Duration.ofMinutes(1);

    private static final List<String> ACKNOWLEDGED = List.of("fill_wiki_mention_namespace");
    private static final List<String> BUCKETS =
            List.of("0.005", "0.01", "0.02", "0.03", "0.04", "0.05", "0.075", "0.1", "0.25", "1.0");

    private record Run(double seconds, double batchSeconds, double heldSeconds, long rows) {}

    @Test
    void aMigrationAgainstOneUpdate() throws IOException {
        assertThat(NOTES % 100).as("notes must be a multiple of 100").isZero();
        try (Stores stores = Stores.isolated()) {
            Db server = new Db("server", stores.databaseUrl());
            Db warmUp = server.sibling("warm_up");
            Db gentle = server.sibling("gentle");
            load(gentle, NOTES);
            Db fast = server.copy("gentle", "fast");
            Db whole = server.copy("gentle", "monolithic");
            try (Node node = Node.on(stores)
                    .env(warmUp.setting())
                    .env(fast.setting())
                    .env(gentle.setting())
                    .jvm("-XX:TieredStopAtLevel=4")
                    .start()) {
                load(warmUp, 50_000);
                migrate(node, Job.cleaningNotes("warm_up", "acknowledge", ACKNOWLEDGED), Duration.ofHours(1));

                double monolithic = oneUpdate(whole);
                fast.run("CHECKPOINT");
                Run unpaused =
                        migrate(node, Job.cleaningNotes("fast", "acknowledge", ACKNOWLEDGED), Duration.ofHours(1));
                assertClean(fast);

                row("notes, and those changed", "%,d  %,d".formatted(NOTES, DUAL));
                row("one UPDATE", "%,.0f rows/s".formatted(DUAL / monolithic));
                rate("no pause, the batches", unpaused.batchSeconds(), monolithic);
                rate("no pause, with guard and index", unpaused.seconds(), monolithic);
                statements("no pause", node, "fast", unpaused);
                besideAWriter(node, gentle);
            }
        }
    }

    private static double oneUpdate(Db db) {
        db.run("CHECKPOINT");
        long start = System.nanoTime();
        db.run("""
                UPDATE notes SET namespace_id = CASE WHEN project_id IS NULL THEN namespace_id END, organization_id = NULL
                WHERE num_nonnulls(project_id, namespace_id, organization_id) > 1""");
        double seconds = secondsSince(start);
        assertClean(db);
        return seconds;
    }

    private static void besideAWriter(Node node, Db db) {
        db.run("CHECKPOINT");
        try (ForgeApplication writer = new ForgeApplication(db, NOTES)) {
            await().until(() -> writer.latencyNanos().size() > 300);
            int warm = writer.latencyNanos().size();
            await().pollDelay(WRITER_ALONE).atMost(WRITER_ALONE.multipliedBy(2)).until(() -> true);
            int alone = writer.latencyNanos().size();
            Run run = migrate(
                    node, Job.cleaningNotes("gentle", "acknowledge", ACKNOWLEDGED, "pause_ms", null), AT_DEFAULTS);
            List<Long> nanos = writer.latencyNanos();
            double before = p99Millis(nanos.subList(warm, alone));
            double during = p99Millis(nanos.subList(alone, nanos.size()));

            row("defaults, the batches", "%,.0f rows/s".formatted(run.rows() / run.batchSeconds()));
            statements("defaults", node, "gentle", run);
            row(
                    "a writer's p99, alone and beside it",
                    "%.2f ms  %.2f ms  %.2fx".formatted(before, during, during / before));
            assertThat(writer.failures()).isEmpty();
        }
    }

    /** Every run starts from a checkpoint, and no autovacuum helps or hinders one of them. */
    private static void load(Db db, long notes) throws IOException {
        db.loadForge(notes);
        db.fixForgeTrigger();
        db.run("ALTER TABLE notes SET (autovacuum_enabled = false)");
        db.run("VACUUM notes");
        db.run("CHECKPOINT");
    }

    /** It is watched in Holdfast's own table, since this JVM's HTTP client would take a share of the cores. */
    private static Run migrate(Node node, Map<String, Object> request, Duration limit) {
        long start = System.nanoTime();
        Job job = Job.start(node, request);
        long batchesStart = System.nanoTime();
        double held = 0;
        try (Connection connection = node.stores().connect();
                Statement statement = connection.createStatement()) {
            for (String state = "active"; state.equals("active") && secondsSince(batchesStart) < limit.toSeconds(); ) {
                long looked = System.nanoTime();
                LockSupport.parkNanos(20_000_000);
                ResultSet row = statement.executeQuery(
                        "SELECT state, steps[1], hold IS NOT NULL FROM migrations WHERE id = " + job.id());
                row.next();
                state = row.getString(1);
                batchesStart = "build_index".equals(row.getString(2)) ? System.nanoTime() : batchesStart;
                held += row.getBoolean(3) ? secondsSince(looked) : 0;
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        Run run = new Run(secondsSince(start), secondsSince(batchesStart), held, job.number("rows_changed"));
        // Its metrics must stand still to be read.
        job.post("pause");
        return run;
    }

    private static void assertClean(Db db) {
        assertThat(
                        db.count(
                                "SELECT count(*) FROM notes WHERE num_nonnulls(project_id, namespace_id, organization_id) <> 1"))
                .isZero();
        assertThat(db.count("SELECT count(project_id) FROM notes WHERE id <= 3 * %s", NOTES))
                .isEqualTo(NOTES / 100 * 91);
    }

    private static void statements(String title, Node node, String database, Run run) {
        double all = node.metric("holdfast_migration_statement_seconds_count", "database=" + database);
        Function<String, Double> share = le ->
                node.metric("holdfast_migration_statement_seconds_bucket", "database=" + database, "le=" + le) / all;
        String p99 = BUCKETS.stream()
                .filter(le -> share.apply(le) >= 0.99)
                .findFirst()
                .orElse("infinite");
        row(
                title + ", statements",
                "%,.0f  %.2f%% under 100 ms  p99 at most %s s  held %.1f s"
                        .formatted(all, 100 * share.apply("0.1"), p99, run.heldSeconds()));
    }

    private static void rate(String title, double seconds, double monolithic) {
        row(title, "%,.0f rows/s  %.2f of one UPDATE".formatted(DUAL / seconds, monolithic / seconds));
    }

    private static double p99Millis(List<Long> nanos) {
        return nanos.stream().sorted().toList().get(nanos.size() * 99 / 100) / 1e6;
    }

    private static double secondsSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e9;
    }

    private static void row(String title, String figures) {
        Figures.row("migration: " + title, figures, "", "");
    }
}
