package dev.holdfast.feature.recovery.ids;

import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasItem;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.release.Release;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever the database forgets, no ID comes again and no reader of the feed misses an event unawares. */
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DatabaseRestoreIT {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private static Stores stores;
    private static Stores application;
    private static Node lone;

    @BeforeAll
    static void start() {
        stores = Stores.isolated();
        application = Stores.fresh();
        lone = Node.on(stores);
        allowMigrations(lone);
        lone.start();
    }

    @AfterAll
    static void stop() {
        lone.close();
        stores.close();
    }

    @Test
    @Order(1)
    void idsBeginAtOneAndACleanRestartOfPostgresSkipsWithoutDisturbingClients() {
        Map<String, Long> before = draw(lone);
        assertThat(before).containsEntry("repository", 1L).containsEntry("note", 1L);
        Client client = Client.of(lone);

        stores.postgres().stop();
        stores.postgres().start();

        long next = draw(lone).get("repository");
        assertThat(next).isGreaterThan(client.repo().id() + 1000);
        client.assertGoesOnWith(next);
        assertThat(lone.log()).doesNotContain("may have lost");
    }

    @Test
    @Order(2)
    void aPausedNodeSkipsWithoutDisturbingClients() {
        awaitServing(lone);
        Client client = Client.of(lone);
        int logged = lone.log().length();

        lone.freeze();
        try {
            awaitPause();
        } finally {
            lone.resume();
        }

        long next = create(lone).id();
        assertThat(next).isGreaterThan(client.repo().id() + 5000);
        client.assertGoesOnWith(next);
        assertThat(lone.log().substring(logged)).doesNotContain("may have lost");
    }

    @Test
    @Order(2)
    void aPauseIsSkippedOnceByTheFirstDrawWhoseTransactionHoldsNobodyUp() throws SQLException {
        awaitServing(lone);
        try (Connection noChecks = withoutChecks();
                Connection first = stores.connect();
                Statement statement = first.createStatement()) {
            long before = create(lone).id();
            awaitPause();
            first.setAutoCommit(false);
            statement.execute("SELECT next_id('repository_ids')");
            long drawn = stores.value(Long.class, "SELECT last_value FROM repository_ids");
            assertThat(drawn).isGreaterThan(before + 5000);
            assertThat(
                            stores.value(
                                    Long.class,
                                    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = 'id_epoch'::regclass"))
                    .isZero();

            first.rollback();

            assertThat(stores.value(Long.class, "SELECT next_id('repository_ids')"))
                    .isEqualTo(drawn + 1);
            noChecks.rollback();
        }
    }

    /** The server runs on with its seal intact, the sequences are as they were, and the node has seen nothing in between. */
    @ParameterizedTest(name = "with the server''s clock set back too: {0}")
    @ValueSource(booleans = {false, true})
    @Order(2)
    void aServerThatResumesFromAnEarlierMomentGivesNoIdAgain(boolean clockSetBack) throws SQLException {
        draw(lone);
        // A skip forgets the node's clock until the next check, and the test before has just caused one.
        await().atMost(PATIENCE).until(() -> stores.value(Long.class, "SELECT last_value FROM id_node_clock") > 0);
        try (Connection noChecks = withoutChecks()) {
            String snapshot = snapshotOfSequences();
            Map<String, Long> forgotten = draw(lone);
            awaitPause();

            stores.sql(snapshot);
            if (clockSetBack) {
                stores.sql("SELECT setval('id_server_clock', id_server_time() + 60000)");
                cutTheNodesConnections();
            }

            assertAllAbove(draw(lone), forgotten);
            noChecks.rollback();
        }
    }

    /** No clock shows a pause here, as when the clocks are wrong. */
    @Test
    @Order(2)
    void aNodeThatHasSeenALaterStateHoldsIdsBackAsSoonAsItConnects() throws SQLException {
        draw(lone);
        String snapshot = snapshotOfSequences();
        Map<String, Long> forgotten = draw(lone);
        String drawnAt = stores.value(String.class, "SELECT now()::text");
        await().atMost(PATIENCE)
                .until(() -> stores.value(
                        Boolean.class,
                        "SELECT checked_at > ?::timestamptz + interval '1 second' FROM id_epoch",
                        drawnAt));

        try (Connection noChecks = withoutChecks()) {
            stores.sql(snapshot);
            stores.sql(
                    "SELECT setval('id_server_clock', id_server_time() + 60000), setval('id_node_clock', id_server_time() + 60000)");
            cutTheNodesConnections();
            await().atMost(PATIENCE)
                    .until(() -> stores.value(String.class, "SELECT state FROM id_seal_state")
                            .equals("broken"));
            noChecks.rollback();
        }

        assertAllAbove(draw(lone), forgotten);
    }

    @Test
    @Order(2)
    void noIdIsDrawnFromACopyThatNoNodeHasChecked() {
        String copy = DatabaseBackup.copyOfDatabase(stores);

        for (String table : List.of("jobs", "notes", "tokens", "migrations", "migration_batches", "webhooks")) {
            assertHeldBack(copy, "INSERT INTO " + table + " DEFAULT VALUES");
        }
        assertHeldBack(copy, "SELECT next_id('repository_ids')");
    }

    static Stream<Named<Function<Stores, DatabaseBackup>>> backups() {
        return Stream.of(
                Named.of("a dump", DatabaseBackup::ofDump),
                Named.of("a snapshot of the running server", DatabaseBackup::ofRunningServer),
                Named.of("a copy of the stopped server", DatabaseBackup::ofStoppedServer));
    }

    @ParameterizedTest
    @MethodSource("backups")
    @Order(2)
    void aNodeThatKeepsRunningGivesNoIdAgain(Function<Stores, DatabaseBackup> backUp) {
        awaitServing(lone);
        long early = newestEvent(lone);
        DatabaseBackup backup = backUp.apply(stores);
        Map<String, Long> forgotten = draw(lone);
        long late = newestEvent(lone);
        int logged = lone.log().length();

        backup.restore();

        Map<String, Long> fresh = draw(lone);
        assertAllAbove(fresh, forgotten);
        assertThat(lone.log().substring(logged)).contains("skip ahead");
        assertThat(newestEvent(lone)).isGreaterThan(late);
        long resumeAfter = problem(lone.api().get("/events?after=" + late), 409, "invalid_state")
                .extract()
                .jsonPath()
                .getLong("resume_after");
        lone.api().get("/events?after=" + resumeAfter).statusCode(200).body("$", empty());
        lone.api()
                .get("/events?after=" + early)
                .statusCode(200)
                .body("repository_id", hasItem(fresh.get("repository").intValue()));
    }

    @Test
    @Order(3)
    void aSecondRestoreOfANewerBackupAvoidsTheIdsOfTheFirst() {
        DatabaseBackup older = DatabaseBackup.ofDatabase(stores);
        DatabaseBackup newer = DatabaseBackup.ofDatabase(stores);
        older.restore();
        // As if it were from an hour ago, so that it skips much further than the newer one would.
        stores.sql("UPDATE id_epoch SET checked_at = now() - interval '1 hour'; DELETE FROM id_seal");
        Map<String, Long> forgotten = draw(lone);

        newer.restore();

        assertAllAbove(draw(lone), forgotten);
    }

    @Test
    @Order(4)
    void aStoppedInstallationThatIsRolledBackWithItsDiskGivesNoIdAgain() {
        awaitServing(lone);
        Repo repo = Repo.create(lone);
        repo.pushCommits("one", 1);
        repo.pushCommits("two", 1);
        String early = nextChanges(repo);
        lone.stop();
        DatabaseBackup backup = DatabaseBackup.ofStoppedServer(stores);
        Runnable putDiskBack = DatabaseBackup.copy(lone.dataDir());
        // Nothing tells this start from one after a rollback of the block device, so it must skip too.
        assertThat(draw(lone.start()).get("repository")).isGreaterThan(repo.id() + 1000);
        // The last skip must cover these too, although neither the database nor the disk will know of them.
        for (int restart = 0; restart < 3; restart++) {
            stores.postgres().stop();
            stores.postgres().start();
            draw(lone);
        }
        Map<String, Long> forgotten = draw(lone);
        repo.pushCommits("forgotten", 1);
        String late = nextChanges(repo);
        lone.kill();

        backup.restore();
        putDiskBack.run();

        assertAllAbove(draw(lone.start()), forgotten);
        repo.pushCommits("fresh", 1);
        problem(lone.api().get(late), 409, "invalid_state").body("field", equalTo("cursor"));
        lone.api().get(early).statusCode(200).body("name", contains("refs/heads/one"));
    }

    @Test
    @Order(5)
    void aNodeThatSawNothingAvoidsTheIdsOfOneThatJoinedAfterTheBackup() {
        try (Stores own = Stores.isolated();
                Cluster cluster = Cluster.start(own, 1, DatabaseRestoreIT::allowMigrations)) {
            Node first = cluster.node("a");
            first.stop();
            DatabaseBackup stopped = DatabaseBackup.ofStoppedServer(own);
            Node second = cluster.add().start();
            Repo stranded = create(second);
            String main = stranded.pushCommits("main", 1).get(0);
            String path = stranded.get("").extract().path("replica_path");
            Map<String, Long> forgotten = draw(second);
            second.api().delete("/repositories/" + forgotten.get("repository")).statusCode(204);
            long late = newestEvent(second);
            second.kill();

            stopped.restore();

            assertAllAbove(draw(first.start()), forgotten);
            problem(first.api().get("/events?after=" + late), 409, "invalid_state");
            Map<String, String> offer = Map.of("node", "b", "replica_path", path, "relative_path", "adopted.git");
            Repo adopted = new Repo(second, id(second.start().api().post("/repositories/adopt", offer)));
            assertThat(adopted.refs()).containsEntry("refs/heads/main", main);
        }
    }

    @ParameterizedTest
    @EnumSource
    @Order(6)
    @DisabledIfSystemProperty(
            named = "holdfast.binary",
            matches = ".+",
            disabledReason = "Releases are built for the JVM")
    void aRestoredBackupOfAnEarlierReleaseGivesNoIdAgain(Release release) throws IOException, InterruptedException {
        Stores own = Stores.fresh();
        try (Node node = Node.on(own).jar(release.jar())) {
            allowMigrations(node);
            create(node.start());
            DatabaseBackup backup = DatabaseBackup.ofDatabase(own);
            Map<String, Long> forgotten = draw(node);
            long late = newestEvent(node);
            node.kill();

            backup.restore();

            assertAllAbove(draw(node.jar(Node.JAR).start()), forgotten);
            problem(node.api().get("/events?after=" + late), 409, "invalid_state");
        }
    }

    /** What a client keeps between its requests. */
    private record Client(Repo repo, String etag, long eventCursor, String nextChanges) {
        static Client of(Node node) {
            Repo repo = create(node);
            repo.pushCommits("one", 1);
            repo.pushCommits("two", 1);
            return new Client(
                    repo,
                    repo.get("").extract().header("ETag"),
                    newestEvent(node),
                    DatabaseRestoreIT.nextChanges(repo));
        }

        void assertGoesOnWith(long nextRepository) {
            repo.get("").header("ETag", etag);
            lone.api().get(nextChanges).statusCode(200).body("name", contains("refs/heads/one"));
            lone.api().get("/events?after=" + eventCursor).statusCode(200).body("repository_id", hasItem((int)
                    nextRepository));
        }
    }

    /** A statement that sets the sequences back to where they are now. */
    private static String snapshotOfSequences() {
        return stores.value(String.class, """
                    SELECT 'SELECT ' || string_agg(format('setval(%L, %s)', sequencename, last_value), ', ') FROM pg_sequences
                    WHERE last_value IS NOT NULL
                      AND (sequencename IN (SELECT name FROM id_sequences) OR sequencename IN ('id_server_clock', 'id_node_clock'))""");
    }

    private static void cutTheNodesConnections() {
        stores.sql(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name LIKE 'holdfast %'");
    }

    /** Until its transaction ends, the node's checks fail, as if it had no processor time for them. */
    private static Connection withoutChecks() throws SQLException {
        Connection connection = stores.connect();
        connection.setAutoCommit(false);
        try (Statement statement = connection.createStatement()) {
            statement.execute("LOCK TABLE id_epoch");
        }
        return connection;
    }

    private static void awaitPause() {
        await().atMost(PATIENCE)
                .until(() -> stores.value(
                        Boolean.class, "SELECT id_pause('id_server_clock', id_server_time() - 200) IS NOT NULL"));
    }

    private static void assertHeldBack(String database, String sql) {
        assertThatThrownBy(() -> {
                    try (Connection connection =
                                    Stores.connect(stores.databaseUrl().replace(stores.databaseName(), database));
                            Statement statement = connection.createStatement()) {
                        statement.execute("SET statement_timeout = '100ms'");
                        statement.execute(sql);
                    }
                })
                .hasMessageContaining("await_id_check");
    }

    private static void allowMigrations(Node node) {
        node.env("HOLDFAST_MIGRATIONS_DATABASES_APP_URL", application.databaseUrl());
    }

    /** Makes one of everything that has an ID. */
    private static Map<String, Long> draw(Node node) {
        awaitServing(node);
        Api api = node.api();
        Repo repo = create(node);
        Map<String, Long> ids = new HashMap<>();
        ids.put("repository", repo.id());
        ids.put("token", id(api.post("/tokens", Map.of("name", "drawn", "scope", "read"))));
        ids.put("note", id(api.post("/notes", """
                {"noteable": {"type": "merge_request", "id": "1"}, "project_id": 7, "author": "ada", "body": "Fine."}""")));
        ids.put("job", id(repo.post("/verify", Map.of())));
        String etag = repo.patch(Map.of("relative_path", UUID.randomUUID() + ".git"))
                .statusCode(200)
                .extract()
                .header("ETag");
        ids.put("revision", Long.valueOf(etag.replaceAll(".*-|\"", "")));
        String table = "t" + UUID.randomUUID().toString().replace("-", "");
        application.sql("CREATE TABLE " + table + " (id int PRIMARY KEY, a int, b int)");
        ids.put("migration", id(api.post("/migrations", """
                {"database": "app", "table": "%s", "kind": "single_sharding_key", "arguments": {"keys": ["a", "b"]}}""".formatted(table))));
        return ids;
    }

    private static Repo create(Node node) {
        return Repo.create(node, Map.of("relative_path", UUID.randomUUID() + ".git", "replication_factor", 1));
    }

    private static void assertAllAbove(Map<String, Long> fresh, Map<String, Long> forgotten) {
        forgotten.forEach((kind, id) -> assertThat(fresh.get(kind)).as(kind).isGreaterThan(id));
    }

    /** Only reads, so that the first write still races with the node's check of the database. */
    private static void awaitServing(Node node) {
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .until(() -> node.api().get("/tokens").extract().statusCode() == 200);
    }

    private static long newestEvent(Node node) {
        return Long.parseLong(node.api()
                .get("/events?repository_id=0")
                .statusCode(200)
                .extract()
                .header("Holdfast-Next-After"));
    }

    /** The path of the ref history's second page, after the newest change. */
    private static String nextChanges(Repo repo) {
        return repo.get("/ref-changes?limit=1").extract().header("Link").replaceAll("<.*/api/v1|>.*", "");
    }

    private static long id(ValidatableResponse response) {
        assertThat(response.extract().statusCode())
                .as(response.extract().asString())
                .isIn(201, 202);
        return response.extract().jsonPath().getLong("id");
    }
}
