package dev.holdfast.app.console;

import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.migrations.Db;
import dev.holdfast.feature.migrations.Job;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What the console's tests share: node {@code a}, node {@code b} that has gone, and a database to migrate. */
final class Installation {
    static final Db SHOP = new Db("shop", Stores.fresh().databaseUrl());

    private static final Cluster CLUSTER = Cluster.start(
            2,
            node -> node.env(SHOP.setting())
                    .env("HOLDFAST_REPLICATION_FACTOR", 1)
                    .env("HOLDFAST_STOP_DELAY", "0s"));

    static final Node NODE = CLUSTER.node("a");

    /** Has one of its two replicas on {@code b}. */
    static final Repo HALVED = halved();

    private Installation() {}

    static Repo repository(String name) {
        return Repo.create(NODE, Map.of("relative_path", name));
    }

    static String token(Map<String, ?> request) {
        return NODE.api().post("/tokens", request).statusCode(201).extract().path("token");
    }

    /** Pins a new commit while the repository's directory is away, with one attempt, and gives its SHA. */
    static String killPin(Repo repo) {
        String sha = repo.pushCommits("main", 1).get(0);
        repo.patch(Map.of("keep_around_mode", "once")).statusCode(200);
        Path directory = repo.directory();
        Path away = directory.resolveSibling("away");
        Unchecked.run(() -> Files.move(directory, away));
        repo.pin("review/1", sha).statusCode(202);
        repo.awaitPin(sha, "dead");
        Unchecked.run(() -> Files.move(away, directory));
        return sha;
    }

    /** A table whose rows all have both keys. Its name is given as SQL. */
    static void table(String name, int rows) {
        SHOP.run("CREATE TABLE %s AS SELECT n AS id, 1 AS a, 2 AS b FROM generate_series(1, %s) n", name, rows);
        SHOP.run("ALTER TABLE %s ADD PRIMARY KEY (id), SET (autovacuum_enabled = false)", name);
    }

    /** Clears the second key of ten rows, ten times a second. */
    static Job migrate(String table) {
        return Job.start(
                NODE,
                Map.of(
                        "database",
                        "shop",
                        "table",
                        table,
                        "kind",
                        "single_sharding_key",
                        "arguments",
                        Map.of("keys", List.of("a", "b")),
                        "max_sub_batch_size",
                        10));
    }

    private static Repo halved() {
        awaitHealthyNodes(2);
        Repo repo = Repo.create(NODE, Map.of("relative_path", "halved.git", "replication_factor", 2));
        CLUSTER.node("b").stop();
        awaitHealthyNodes(1);
        return repo;
    }

    /** Another thread would wait for this class to be initialised. */
    private static void awaitHealthyNodes(long count) {
        await().pollInSameThread()
                .until(() -> NODE.api().list("/nodes").stream()
                                .filter(node -> (Boolean) node.get("healthy"))
                                .count()
                        == count);
    }
}
