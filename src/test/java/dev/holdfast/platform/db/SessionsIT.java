package dev.holdfast.platform.db;

import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.oneOf;

import dev.holdfast.harness.Backups;
import dev.holdfast.harness.BranchWriter;
import dev.holdfast.harness.Health;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A node whose user has no special rights, and every default that would break it. */
@Tag("slow")
class SessionsIT {
    private static final Stores STORES = Stores.fresh();
    private static final String USER = "user_of_" + STORES.databaseName();
    private static final Proxy ADDRESS = Proxy.to(STORES.databaseUrl().replaceFirst("//.*@", "//" + USER + ":secret@"));

    /** Each setting, its bad default, and what a session must have. Before PostgreSQL 17 there is no transaction_timeout. */
    private static final List<List<String>> SETTINGS = Stream.of(
                    List.of("synchronous_commit", "off", "on"),
                    List.of("default_transaction_isolation", "repeatable read", "read committed"),
                    List.of("statement_timeout", "1s", "0"),
                    List.of("lock_timeout", "1ms", "0"),
                    List.of("idle_in_transaction_session_timeout", "1ms", "5s"),
                    List.of("idle_session_timeout", "5s", "0"),
                    List.of("transaction_timeout", "2s", "0"),
                    List.of("client_encoding", "LATIN1", "UTF8"),
                    List.of("DateStyle", "German, DMY", "ISO, MDY"),
                    List.of("IntervalStyle", "sql_standard", "postgres"),
                    List.of("TimeZone", "Pacific/Chatham", "UTC"),
                    List.of("standard_conforming_strings", "off", "on"),
                    List.of("bytea_output", "escape", "hex"),
                    List.of("array_nulls", "off", "on"),
                    List.of("transform_null_equals", "on", "off"),
                    List.of("client_min_messages", "debug1", "warning"))
            .filter(setting -> !setting.get(0).equals("transaction_timeout")
                    || STORES.value(Boolean.class, "SELECT current_setting(?, true) IS NOT NULL", setting.get(0)))
            .toList();

    private static Node node;

    @BeforeAll
    static void start() {
        STORES.sql("CREATE ROLE %1$s LOGIN PASSWORD 'secret'; GRANT CREATE ON SCHEMA public TO %1$s".formatted(USER));
        SETTINGS.forEach(
                setting -> STORES.sql("ALTER ROLE %s SET %s = '%s'".formatted(USER, setting.get(0), setting.get(1))));
        node = Node.on(STORES).env("HOLDFAST_DATABASE_URL", ADDRESS.url()).start();
    }

    @BeforeEach
    void awaitHealth() {
        Health.awaitUp(node);
    }

    @AfterAll
    static void stop() {
        node.close();
        ADDRESS.close();
    }

    @Test
    void aSessionHasWhatHoldfastReliesOn() {
        STORES.sql("""
                CREATE TABLE seen (name text, value text); GRANT INSERT ON seen TO PUBLIC;
                CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS
                  'BEGIN INSERT INTO seen SELECT name, current_setting(name) FROM pg_settings; RETURN NULL; END';
                CREATE TRIGGER see AFTER INSERT ON tokens FOR EACH ROW WHEN (NEW.name = 'seen') EXECUTE FUNCTION see()""");

        node.api().post("/tokens", Map.of("name", "seen", "scope", "read")).statusCode(201);

        SETTINGS.forEach(setting -> assertThat(
                        STORES.value(String.class, "SELECT value FROM seen WHERE name = ?", setting.get(0)))
                .as(setting.get(0))
                .isEqualToIgnoringCase(setting.get(2)));
    }

    @ParameterizedTest
    @CsvSource({"off, on", "local, on", "remote_write, on", "on, on", "remote_apply, remote_apply"})
    void commitsAreNeverMadeLessDurable(String before, String after) throws SQLException {
        try (Connection connection = STORES.connect();
                Statement statement = connection.createStatement()) {
            statement.execute("SET synchronous_commit = " + before + ";" + SessionSetup.SCRIPT);
            ResultSet shown = statement.executeQuery("SHOW synchronous_commit");
            shown.next();
            assertThat(shown.getString(1)).isEqualTo(after);
        }
    }

    @Test
    void concurrentWritesAllSucceed() {
        BranchWriter writer = BranchWriter.on(node);
        List<CompletableFuture<List<Integer>>> clients = IntStream.range(0, 6)
                .mapToObj(client -> CompletableFuture.supplyAsync(
                        () -> Stream.generate(() -> client % 2 == 0
                                        ? writer.write().status()
                                        : writer.repo()
                                                .patch(Map.of("relative_path", "日本語/" + UUID.randomUUID()))
                                                .extract()
                                                .statusCode())
                                .limit(8)
                                .toList(),
                        work -> new Thread(work).start()))
                .toList();

        assertThat(clients.stream().flatMap(client -> client.join().stream())).containsOnly(200);
    }

    @Test
    void aSchemaThatIsPutFirstOnTheSearchPathIsIgnored() throws SQLException {
        Repo repo = Repo.create(node);
        STORES.sql("CREATE SCHEMA AUTHORIZATION %1$s; CREATE TABLE %1$s.repositories ()".formatted(USER));
        try (Connection starting = Stores.connect(ADDRESS.url());
                Statement statement = starting.createStatement()) {
            statement.execute(SessionSetup.SCRIPT);
            ResultSet state = statement.executeQuery(ServerState.QUERY);
            state.next();

            assertThat(state.getString("schema")).isEqualTo("public");
            repo.get("").statusCode(200);
        } finally {
            STORES.sql("DROP SCHEMA " + USER + " CASCADE");
        }
    }

    @Test
    void newColumnsFailNoRequest() {
        useEveryTable();

        STORES.sql("SELECT tablename FROM pg_tables WHERE tableowner = ?", USER)
                .forEach(table -> STORES.sql("ALTER TABLE " + table.get("tablename") + " ADD COLUMN added integer"));

        useEveryTable();
    }

    @Test
    void aColumnThatChangesItsTypeCostsAtMostARetry() {
        node.api().get("/tokens").statusCode(200);

        STORES.sql("ALTER TABLE tokens ALTER COLUMN scope TYPE varchar");

        await().until(() ->
                node.api().get("/tokens").statusCode(oneOf(200, 503)).extract().statusCode() == 200);
        // The other tests must not meet the statements that are still stale.
        ADDRESS.cut();
        ADDRESS.restore();
    }

    @Test
    void aLoneWriteWhoseAnswerIsLostIsATimeoutAndALostReadIsNot() {
        node.api().post("/tokens", Map.of("name", "first", "scope", "read")).statusCode(201);
        try {
            ADDRESS.loseAnswersTo("token-with-no-answer");
            problem(
                    node.api().post("/tokens", Map.of("name", "token-with-no-answer", "scope", "read")),
                    504,
                    "timeout");
            await().until(() -> STORES.sql("SELECT FROM tokens WHERE name = 'token-with-no-answer'")
                            .size()
                    == 1);

            ADDRESS.loseAnswersTo("prefix-with-no-answer");
            problem(node.api().get("/repositories?prefix=prefix-with-no-answer"), 503, "unavailable");
        } finally {
            ADDRESS.restore();
        }
    }

    @Test
    void aLoneWriteThatWasNeverSentMayBeTriedAgain() {
        try {
            ADDRESS.cut();
            Health.awaitDown(node, "postgresql", "PostgreSQL");

            problem(node.api().post("/tokens", Map.of("name", "unsent", "scope", "read")), 503, "unavailable");
        } finally {
            ADDRESS.restore();
        }
    }

    private static void useEveryTable() {
        BranchWriter writer = BranchWriter.on(node);
        Repo repo = writer.repo();
        writer.write().expect(200);
        repo.pin("review/1", writer.sha()).statusCode(200);
        repo.pin("review/2", writer.sha()).statusCode(200);
        repo.patch(Map.of("relative_path", "renamed/" + repo.id())).statusCode(200);
        repo.verify();
        Backups.restore(node, Backups.take(repo));
        node.api()
                .post(
                        "/notes",
                        Map.of(
                                "noteable",
                                Map.of("type", "merge_request", "id", "1"),
                                "project_id",
                                7,
                                "author",
                                "ada",
                                "body",
                                "Looks good."))
                .statusCode(201);
        Stream.of("/repositories", "/jobs", "/events", "/nodes", "/notes", "/migrations", repo.path("/pins"))
                .forEach(list -> node.api().get(list).statusCode(200));
        node.api().delete(repo.path("")).statusCode(204);
    }
}
