package dev.holdfast.release;

import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.migrations.Db;
import dev.holdfast.feature.migrations.Job;
import dev.holdfast.harness.Node;
import java.util.List;
import java.util.Map;

/** A migration that has changed some rows, and at its pace would need over half an hour for the rest. */
record StoredMigration(Job job, Db database) {
    static final int ROWS = 20_000;

    static StoredMigration start(Node node, Db database) {
        database.run("""
                CREATE TABLE items (id bigint PRIMARY KEY, a int, b int);
                INSERT INTO items SELECT n, 1, 2 FROM generate_series(1, %s) n
                """, ROWS);
        Job job = Job.start(
                node,
                Map.of(
                        "database",
                        database.name(),
                        "table",
                        "items",
                        "kind",
                        "single_sharding_key",
                        "arguments",
                        Map.of("keys", List.of("a", "b")),
                        "max_sub_batch_size",
                        5,
                        "pause_ms",
                        500));
        await().until(() -> job.number("rows_changed") > 0);
        return new StoredMigration(job, database);
    }

    long rowsMigrated() {
        return database.count("SELECT count(*) FROM items WHERE a = 1 AND b IS NULL");
    }
}
