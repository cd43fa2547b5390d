package dev.holdfast.app.move;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.migrations.Db;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/**
 * The manual's way from one node on embedded stores to a cluster, with all that can go wrong on it. The tests are the steps of one story.
 * Under {@code bin/test-production} the target is older than the embedded PostgreSQL.
 */
@DisabledIfSystemProperty(
        named = "holdfast.binary",
        matches = ".+",
        disabledReason = "The native binary has no embedded stores")
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DatabaseMoveIT {
    private static final String PASSWORD = "password-of-the-target";
    private static final String LEAVE_OTHERS = "--leave-others";

    /** Text that COPY must escape. */
    private static final String AWKWARD = "tab\t, line\r\n\\.\n\\N, 'quote' and \uD83D\uDE00";

    private static final String SHAPE = """
            SELECT conname || pg_get_constraintdef(oid) || convalidated FROM pg_constraint
            WHERE contype = 'f' AND connamespace = quote_ident(current_schema())::regnamespace
            UNION ALL SELECT tgname || tgrelid::regclass || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal""";

    private static Node single;
    private static Db embedded;
    private static Stores stores;
    private static Db target;
    private static Repo repo;
    private static Repo deleted;
    private static String pinned;
    private static String token;
    private static String cursor;
    private static List<String> shape;
    private static List<Object> served;

    private record Outcome(int status, String output) {
        void expect(int expected, String... words) {
            assertThat(output).contains(words).doesNotContain(PASSWORD);
            assertThat(status).as(output).isEqualTo(expected);
        }
    }

    @BeforeAll
    static void useOneNode() {
        single = Node.standalone()
                .withUnpackedPostgres()
                .env("HOLDFAST_ADMIN_TOKEN", Node.ADMIN_TOKEN)
                .start();
        embedded = embeddedDatabase();
        repo = Repo.create(single);
        repo.pushCommits("main", 2);
        pinned = repo.pushCommits("topic", 1).get(0);
        repo.pin("review/1", pinned).statusCode(200);
        repo.deleteBranch("topic");
        deleted = Repo.create(single);
        deleted.pushCommits("main", 1);
        single.api().delete(deleted.path("")).statusCode(204);
        token = single.api()
                .post("/tokens", Map.of("name", "kept", "scope", "read"))
                .statusCode(201)
                .extract()
                .path("token");
        cursor = single.api().get("/events").extract().header("Holdfast-Next-After");
        repo.pushCommits("unread", 1);
        // More rows than any buffer holds.
        embedded.run("""
                INSERT INTO jobs (kind, repository_id, arguments, state, run_at, last_error)
                SELECT 'verification', 0, '{"a": 1.50, "b": [null]}', 'done', now(), $text$%s$text$ FROM generate_series(1, 5000)""", AWKWARD);
        shape = embedded.column(SHAPE);
        served = served(single);

        // The target's user owns one schema, and has no other right.
        stores = Stores.fresh();
        String user = "mover_" + stores.databaseName();
        stores.sql("CREATE ROLE %1$s LOGIN PASSWORD '%2$s'; CREATE SCHEMA \"Own schema\" AUTHORIZATION %1$s;"
                        .formatted(user, PASSWORD)
                + "ALTER ROLE %1$s SET search_path = \"Own schema\"; ALTER ROLE %1$s SET DateStyle = 'ISO, DMY';"
                        .formatted(user)
                + "ALTER ROLE %1$s SET TimeZone = 'Asia/Tokyo'".formatted(user));
        target = new Db("target", stores.databaseUrl().replaceFirst("//.*@", "//" + user + ":" + PASSWORD + "@"));
    }

    @AfterAll
    static void stop() {
        single.close();
    }

    @Test
    @Order(1)
    void aRunningNodeIsRefusedAndGoesOn() {
        move(target.url()).expect(2, "in use by another node. Stop that node first.");

        assertThat(served(single)).isEqualTo(served);
    }

    @Test
    @Order(2)
    void aWrongDirectoryOrUrlIsNamed() {
        Path nowhere = Leftovers.directory("move").resolve("data");
        run(nowhere, target.url(), "move-database").expect(2, "HOLDFAST_DATA_DIR", "has no embedded database");
        assertThat(nowhere).doesNotExist();

        move(" ").expect(2, "HOLDFAST_DATABASE_URL must be set");
        move("mysql://me:" + PASSWORD + "@127.0.0.1/db").expect(2, "HOLDFAST_DATABASE_URL must look like");
    }

    @Test
    @Order(3)
    void objectsOfTheUsersAreNamedAndStopTheMove() {
        embedded.run("""
                CREATE SCHEMA app; CREATE TABLE app.pins (id int); CREATE TABLE orders AS SELECT 42 AS id;
                ALTER TABLE tokens ADD COLUMN remark text; CREATE INDEX mine ON pins (since); CREATE ROLE clerk;
                CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
                CREATE TRIGGER guard BEFORE UPDATE ON notes FOR EACH ROW EXECUTE FUNCTION guard()""");
        embedded.sibling("forge");
        // Its PostgreSQL lives on, and the move has to replace it.
        single.kill();

        move(target.url())
                .expect(
                        2,
                        "cannot move: database forge, role clerk, schema app, table app.pins, table orders, function guard, index mine,"
                                + " table column app.pins.id, table column orders.id, table column tokens.remark, trigger notes.guard.",
                        LEAVE_OTHERS);

        assertNothingHasChanged();
    }

    @Test
    @Order(4)
    void aTargetThatWillNotDoIsRefused() {
        move(target.url().replace(PASSWORD, PASSWORD + "x")).expect(2, "password authentication failed");
        move(embedded.url()).expect(2, "names the embedded PostgreSQL itself");

        target.run("CREATE TABLE theirs (id int)");
        move(target.url(), LEAVE_OTHERS).expect(2, "is not empty. It has table theirs.");
        target.run("DROP TABLE theirs");

        assertNothingHasChanged();
    }

    @Test
    @Order(5)
    void aConnectionThatBreaksAmongTheRowsLeavesNothing() {
        try (Proxy network = Proxy.to(target.url())) {
            network.loseAnswersTo("COPY tokens");

            move(network.url(), LEAVE_OTHERS).expect(1, "run move-database again");
        }

        assertNothingHasChanged();
    }

    @Test
    @Order(6)
    void aCopyThatDiffersIsDiscarded() {
        stores.sql("""
                CREATE FUNCTION spoil() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
                  IF current_query() LIKE 'ALTER TABLE tokens ENABLE%' THEN
                    UPDATE tokens SET name = 'spoilt';
                  END IF;
                END $$;
                CREATE EVENT TRIGGER spoil ON ddl_command_end EXECUTE FUNCTION spoil()""");
        try {
            move(target.url(), LEAVE_OTHERS).expect(2, "The copy of the table tokens differs");
        } finally {
            stores.sql("DROP FUNCTION spoil() CASCADE");
        }

        assertNothingHasChanged();
    }

    @Test
    @Order(7)
    void aCommitWhoseAnswerIsLostHoldsTheNodeBackUntilTheNextRunConfirmsIt() {
        try (Proxy network = Proxy.to(target.url())) {
            network.loseAnswersTo("COMMIT\0");

            move(network.url(), LEAVE_OTHERS)
                    .expect(1, "These stay in the embedded PostgreSQL", "run move-database again");
        }
        await().until(() -> tablesOfTarget() > 0);
        run(single.dataDir(), "").expect(2, "was cut short", "Run move-database again");
        run(single.dataDir(), target.url()).expect(2, "was cut short", "Run move-database again");

        move(" " + target.url() + "\r\n", LEAVE_OTHERS)
                .expect(0, "has arrived whole", "start the node on the same data directory");

        assertThat(target.column(SHAPE)).isNotEmpty().containsExactlyInAnyOrderElementsOf(shape);
        assertThat(target.column("SELECT last_error FROM jobs WHERE repository_id = 0 AND kind = 'verification'"))
                .hasSize(5000)
                .containsOnly(AWKWARD);
    }

    @Test
    @Order(8)
    void theOldDatabaseCanBeReadAndNeverUsed() {
        run(single.dataDir(), "")
                .expect(2, "HOLDFAST_DATABASE_URL is unset", "has moved to the database " + stores.databaseName());
        move(Stores.fresh().databaseUrl(), LEAVE_OTHERS).expect(2, "already moved");

        Path output = Leftovers.directory("move").resolve("output");
        Process servers = Unchecked.get(command(single.dataDir(), "", "stores").redirectOutput(output.toFile())::start);
        Leftovers.watch(servers.toHandle());
        try {
            await().atMost(Duration.ofMinutes(2))
                    .untilAsserted(() -> assertThat(output).content().contains("stores.env"));
            assertThat(embeddedDatabase().column("SELECT id FROM orders")).containsExactly("42");
            assertThatThrownBy(() -> embeddedDatabase().run("DELETE FROM tokens"))
                    .hasMessageContaining("read-only");
        } finally {
            servers.destroy();
            servers.onExit().join();
        }
    }

    @Test
    @Order(9)
    void theNodeServesEverythingAndGrowsIntoACluster() {
        try (Cluster cluster = Cluster.start(stores, 0, node -> node.env("HOLDFAST_DATABASE_URL", target.url()))) {
            Node a = cluster.add().env("HOLDFAST_DATA_DIR", single.dataDir()).start();
            Node b = cluster.add().launch();

            assertThat(served(a)).isEqualTo(served);
            assertThat(a.dataDir().resolve("stores.env")).doesNotExist();
            a.api().as(token).get("/tokens/current").body("name", equalTo("kept"));
            a.api().post(deleted.path("/undelete")).statusCode(200);
            assertThat(deleted.via(a).refs()).containsKey("refs/heads/main");
            assertThat(Repo.create(a).id()).isGreaterThan(deleted.id());
            assertThat(a.api().list("/events?after={}", cursor))
                    .extracting(event -> event.get("type"))
                    .containsExactly("refs_changed", "repository_undeleted", "repository_created");

            b.awaitStarted();
            a.api()
                    .post("/repositories/replication-factor", Map.of("replication_factor", 2))
                    .statusCode(202);
            await().atMost(Duration.ofMinutes(2))
                    .untilAsserted(() -> repo.via(b).get("/replicas").body("current", contains(true, true)));
            repo.via(b).pushCommits("grown", 1);
            a.kill();
            await().atMost(Duration.ofMinutes(1))
                    .ignoreExceptions()
                    .untilAsserted(
                            () -> assertThat(repo.via(b).canFetch(pinned)).isTrue());
        }
    }

    /** What clients see of the installation, and must see alike after the move. */
    private static List<Object> served(Node node) {
        Repo same = repo.via(node);
        return List.of(
                same.refs(),
                same.get("").extract().header("ETag"),
                node.api().list(same.path("/pins")),
                node.api().list(same.path("/ref-changes")),
                node.api().list("/tokens").stream().map(each -> each.get("id")).toList(),
                node.api().list("/events"),
                same.canFetch(pinned));
    }

    private static void assertNothingHasChanged() {
        assertThat(tablesOfTarget()).isZero();
        assertThat(new MoveMarker(single.dataDir()).exists()).isFalse();
    }

    private static long tablesOfTarget() {
        return target.count("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()");
    }

    private static Db embeddedDatabase() {
        String settings = Unchecked.get(() -> Files.readString(single.dataDir().resolve("stores.env")));
        return new Db("embedded", settings.replaceFirst("(?s).*HOLDFAST_DATABASE_URL='(.*?)'.*", "$1"));
    }

    private static Outcome move(String url, String... options) {
        return run(
                single.dataDir(),
                url,
                Stream.concat(Stream.of("move-database"), Stream.of(options)).toArray(String[]::new));
    }

    private static Outcome run(Path dataDir, String url, String... arguments) {
        return Unchecked.get(() -> {
            Process process = command(dataDir, url, arguments).start();
            Leftovers.watch(process.toHandle());
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            return new Outcome(process.waitFor(), output);
        });
    }

    private static ProcessBuilder command(Path dataDir, String url, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-jar",
                Node.JAR.toString()));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().keySet().removeIf(name -> name.startsWith("HOLDFAST_"));
        builder.environment().putAll(Map.of("HOLDFAST_DATA_DIR", dataDir.toString(), "HOLDFAST_DATABASE_URL", url));
        return builder;
    }
}
