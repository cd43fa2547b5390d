package dev.holdfast.browser;

import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.migrations.Db;
import dev.holdfast.feature.migrations.Job;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SmallDisk;
import dev.holdfast.harness.Stores;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import org.opentest4j.TestAbortedException;

/** What the console's tests share: node {@code a}, node {@code b} that goes after the first tests, and a database to migrate. */
final class Installation {
    static final Db SHOP = new Db("shop", Stores.fresh().databaseUrl());

    private static final Cluster CLUSTER = Cluster.start(
            Stores.withIsolatedRedis(),
            0,
            node -> node.env(SHOP.setting())
                    .env("HOLDFAST_REPLICATION_FACTOR", 1)
                    .env("HOLDFAST_STOP_DELAY", "0s"));

    static final Node NODE = CLUSTER.add();
    static final Node SECOND = CLUSTER.add();

    /** Empty where a disk that can be filled cannot be made. */
    static final Optional<SmallDisk> SECOND_DISK = smallDisk();

    /** Has one of its two replicas on {@code b}. */
    static final Repo HALVED = start();

    private static List<Repo> many;

    private Installation() {}

    static void stop() {
        CLUSTER.close();
        CLUSTER.stores().close();
    }

    static void loseSecondNode() {
        if (SECOND.isRunning()) {
            awaitHealthy();
            SECOND.stop();
            await().until(() -> NODE.api()
                    .get("/nodes")
                    .extract()
                    .<List<Boolean>>path("healthy")
                    .equals(List.of(true, false)));
        }
    }

    /** Waits until no earlier fault shows any more. Another thread would wait for this class to be initialised. */
    static void awaitHealthy() {
        await().pollInSameThread().untilAsserted(() -> {
            NODE.api().get("/nodes").body("healthy", contains(true, true), "circuit", contains("closed", "closed"));
            NODE.api().get("/health").body("checks.flatten().count { it.up }", equalTo(6));
            NODE.api().get("/dataloss").body("size()", equalTo(0));
            NODE.api().get("/jobs/counts").body("count { it.reason != null }", equalTo(0));
        });
    }

    /** The 27 repositories {@code many/10} to {@code many/36}. */
    static List<Repo> many() {
        if (many == null) {
            many = IntStream.range(10, 37)
                    .parallel()
                    .mapToObj(number -> repository("many/" + number))
                    .toList();
        }
        return many;
    }

    static String tokenFor(String scope, Repo repo) {
        return token(Map.of("name", "team", "scope", scope, "repository_ids", List.of(repo.id())));
    }

    /** Adds a file that holds the message, and gives the commit's SHA. */
    static String commit(Repo repo, String branch, String message) {
        return repo.post("/commits", newCommit(branch, message))
                .statusCode(201)
                .extract()
                .path("sha");
    }

    static Map<String, ?> newCommit(String branch, String message) {
        Map<String, String> file =
                Map.of("action", "put", "path", UUID.randomUUID().toString(), "content", message + "\n");
        Map<String, String> author = Map.of("name", "Test", "email", "test@example.invalid");
        return Map.of("branch", branch, "message", message, "author", author, "actions", List.of(file));
    }

    /** Null stands for a ref that does not exist. */
    static void moveRef(Repo repo, String name, String from, String to) {
        String none = "0".repeat(40);
        Map<String, String> update =
                Map.of("name", name, "old_sha", from == null ? none : from, "new_sha", to == null ? none : to);
        repo.post("/ref-transactions", Map.of("updates", List.of(update))).statusCode(200);
    }

    static Repo repository(String name) {
        return Repo.create(NODE, Map.of("relative_path", name));
    }

    static String token(Map<String, ?> request) {
        return NODE.api().post("/tokens", request).statusCode(201).extract().path("token");
    }

    /** Pins a new commit while the repository's directory is away, with one attempt, and gives its SHA. */
    static String killPin(Repo repo) {
        String sha = commit(repo, "main", "To be pinned");
        repo.patch(Map.of("keep_around_mode", "once")).statusCode(200);
        Faults.during(Faults.movedAway(repo.directory()), () -> {
            repo.pin("review/1", sha).statusCode(202);
            repo.awaitPin(sha, "dead");
        });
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

    private static Optional<SmallDisk> smallDisk() {
        try {
            SmallDisk disk = new SmallDisk(SECOND, 16);
            // The node frees a few blocks whenever it closes a file that it has deleted. With a reserve, the disk still
            // counts as full.
            SECOND.env("HOLDFAST_MIN_FREE_SPACE", "1MiB");
            return Optional.of(disk);
        } catch (TestAbortedException noNamespaces) {
            return Optional.empty();
        }
    }

    private static Repo start() {
        CLUSTER.nodes().forEach(Node::launch);
        CLUSTER.nodes().forEach(Node::awaitStarted);
        awaitHealthy();
        Repo repo = Repo.create(NODE, Map.of("relative_path", "halved.git", "replication_factor", 2));
        commit(repo, "main", "On both nodes");
        return repo;
    }
}
