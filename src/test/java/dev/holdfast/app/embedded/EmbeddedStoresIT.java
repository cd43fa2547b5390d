package dev.holdfast.app.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.NotInProduction;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

/** A node that is given nothing but a directory. */
@DisabledIfSystemProperty(
        named = "holdfast.binary",
        matches = ".+",
        disabledReason = "The native binary has no embedded stores")
@Tag("slow")
@NotInProduction("It tests only the embedded stores")
class EmbeddedStoresIT {
    private static Node node;

    @BeforeAll
    static void start() {
        node = Node.standalone().env("HOLDFAST_GRAZE", "1d").start();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void theStartTellsWhereTheTokenIsAndWarnsOfAMisspeltSetting() {
        await().untilAsserted(() -> assertThat(node.log())
                .contains(
                        node.dataDir().resolve("admin-token").toString(),
                        node.url() + "/api/v1",
                        "curl",
                        "HOLDFAST_GRAZE is not a setting")
                .doesNotContain(node.token()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"admin-token", "stores.env", "stores/postgresql/password", "stores/redis/redis.conf"})
    void onlyTheOwnerCanReadASecret(String file) throws IOException {
        assertThat(PosixFilePermissions.toString(
                        Files.getPosixFilePermissions(node.dataDir().resolve(file))))
                .isEqualTo("rw-------");
    }

    @ParameterizedTest
    @CsvSource({
        "fsync, on",
        "synchronous_commit, on",
        "full_page_writes, on",
        "listen_addresses, 127.0.0.1",
        "unix_socket_directories, ''"
    })
    void postgresqlIsDurableAndOnLoopback(String setting, String value) throws Exception {
        try (Connection connection = Stores.connect(url("HOLDFAST_DATABASE_URL"));
                Statement statement = connection.createStatement();
                ResultSet shown = statement.executeQuery("SHOW " + setting)) {
            shown.next();
            assertThat(shown.getString(1)).isEqualTo(value);
        }
    }

    @Test
    void bothStoresNeedTheirPassword() throws IOException {
        String wrong = url("HOLDFAST_DATABASE_URL").replaceFirst(":\\w+@", ":wrong@");
        assertThatThrownBy(() -> Stores.connect(wrong)).hasMessageContaining("password authentication failed");

        URI redis = URI.create(url("HOLDFAST_REDIS_URL"));
        try (Jedis stranger = new Jedis(redis.getHost(), redis.getPort());
                Jedis owner = new Jedis(redis)) {
            assertThatThrownBy(stranger::ping).hasMessageContaining("NOAUTH");
            assertThat(owner.configGet("bind")).contains("127.0.0.1");
        }
    }

    @Test
    void afterAKillTheNextStartReplacesTheOrphansAndHasTheData() {
        String adminToken = node.token();
        String token = issueToken();
        List<ProcessHandle> orphans = node.process().children().toList();

        node.kill();
        assertThat(orphans).hasSize(2).allMatch(ProcessHandle::isAlive);
        node.start();

        assertThat(orphans).allMatch(orphan -> orphan.info().command().isEmpty());
        assertThat(node.token()).isEqualTo(adminToken);
        node.api().as(token).get("/tokens/current").statusCode(200);
    }

    @Test
    void afterEveryProcessIsKilledTheNextStartHasTheData() {
        String token = issueToken();
        List<ProcessHandle> stores = node.process().descendants().toList();

        node.kill();
        stores.forEach(ProcessHandle::destroyForcibly);
        node.start();

        node.api().as(token).get("/tokens/current").statusCode(200);
    }

    @Test
    void sigtermStopsTheStoresTooAndTheyComeBackAtTheSameUrls() throws IOException {
        List<ProcessHandle> stores = node.process().children().toList();
        String url = url("HOLDFAST_DATABASE_URL");

        node.stop();

        assertThat(stores).hasSize(2).noneMatch(ProcessHandle::isAlive);
        assertThat(node.log().strip()).matches("(?s).*holdfast stopped in \\S+");
        assertThat(Files.readString(node.dataDir().resolve("stores/postgresql/log"))
                        .strip())
                .endsWith("database system is shut down");
        node.start();
        assertThat(url("HOLDFAST_DATABASE_URL")).isEqualTo(url);
    }

    private static String issueToken() {
        return node.api()
                .post("/tokens", Map.of("name", "kept", "scope", "read"))
                .statusCode(201)
                .extract()
                .path("token");
    }

    private static String url(String setting) throws IOException {
        return Files.readAllLines(node.dataDir().resolve("stores.env")).stream()
                .filter(line -> line.startsWith(setting + "='"))
                .map(line -> line.substring(setting.length() + 2, line.length() - 1))
                .findFirst()
                .orElseThrow();
    }
}
