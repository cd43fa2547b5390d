package dev.holdfast.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.migrations.Db;
import dev.holdfast.feature.migrations.Job;
import dev.holdfast.harness.Node;
import java.util.Map;

/**
 * A slow {@code copy_column} on which format version 1 goes wrong: it compares the keys as text, and its guard, index
 * and batches take 1.0 for a copy of 1.00.
 */
record StoredCopy(Job job, Db database) {
    static StoredCopy start(Node node, Db database) {
        database.run("""
                CREATE SCHEMA ext; CREATE EXTENSION citext SCHEMA ext;
                CREATE TABLE prices (name ext.citext PRIMARY KEY, old numeric, new numeric);
                INSERT INTO prices SELECT (ARRAY['A', 'b', 'C'])[1 + n % 3] || n, 1.00, CASE WHEN n % 4 = 0 THEN 1.0 END
                FROM generate_series(1, 3000) n
                """);
        Job job = Job.start(
                node,
                Map.of(
                        "database",
                        database.name(),
                        "table",
                        "prices",
                        "kind",
                        "copy_column",
                        "arguments",
                        Map.of("from", "old", "to", "new"),
                        "max_sub_batch_size",
                        2,
                        "pause_ms",
                        500));
        await().until(() -> job.number("rows_changed") > 0);
        return new StoredCopy(job, database);
    }

    void assertEndsRight() {
        job.node()
                .api()
                .patch(
                        "/migrations/" + job.id(),
                        Map.of("pause_ms", 0, "max_sub_batch_size", 1000, "sub_batch_size", 1000))
                .statusCode(200);
        await().untilAsserted(() -> assertThat(job.read()).containsEntry("state", "finished"));
        database.run("UPDATE prices SET old = 1.000 WHERE name = 'b1'");

        assertThat(database.count("SELECT count(*) FROM prices WHERE new::text = old::text"))
                .isEqualTo(3000);
    }
}
