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
import io.restassured.response.ValidatableResponse;
import java.sql.Connection;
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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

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
    void idsBeginAtOneAndACleanRestartOfPostgresLeavesNoGap() {
        assertThat(draw(lone)).containsEntry("repository", 1L).containsEntry("note", 1L);
        long cursor = newestEvent(lone);

        stores.postgres().stop();
        stores.postgres().start();

        assertThat(draw(lone))
                .containsEntry("repository", 2L)
                .containsEntry("token", 2L)
                .containsEntry("note", 2L)
                .containsEntry("migration", 2L);
        lone.api().get("/events?after=" + cursor).statusCode(200).body("[0].id", equalTo((int) cursor + 1));
        assertThat(lone.log()).doesNotContain("skip ahead");
    }

    @Test
    @Order(2)
    void noIdIsDrawnFromACopyThatNoNodeHasChecked() {
        String copy = DatabaseBackup.copyOfDatabase(stores);

        for (String table : List.of("jobs", "notes", "tokens", "migrations", "migration_batches")) {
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
    void aCopyOfAWholeStoppedInstallationIsToldFromTheOriginal() {
        awaitServing(lone);
        Repo repo = Repo.create(lone);
        repo.pushCommits("one", 1);
        repo.pushCommits("two", 1);
        String early = nextChanges(repo);
        lone.stop();
        DatabaseBackup backup = DatabaseBackup.ofStoppedServer(stores);
        Runnable putDiskBack = DatabaseBackup.copy(lone.dataDir());
        Map<String, Long> forgotten = draw(lone.start());
        assertThat(forgotten).containsEntry("repository", repo.id() + 1);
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
