package dev.holdfast.app.startup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class StartupIT {
    private static final Stores STORES = Stores.fresh();

    @ParameterizedTest
    @CsvSource({
        "HOLDFAST_GRACE, soon",
        "HOLDFAST_LOG_FORMAT, xml",
        "HOLDFAST_TRACES_URL, http://me:hunter2@127.0.0.1:4318",
        "QUARKUS_HTTP_PORT, eighty",
        "QUARKUS_MANAGEMENT_PORT, 70000",
        "HOLDFAST_DATA_DIR, /dev/null/data",
        "HOLDFAST_DATABASE_URL, mysql://me:hunter2@127.0.0.1/db",
        "HOLDFAST_REDIS_URL, http://:hunter2@127.0.0.1",
        "HOLDFAST_MIGRATIONS_DATABASES_FORGE_URL, hunter2",
        "HOLDFAST_ADMIN_TOKEN, hunter2 hunter2"
    })
    void aBadSettingStopsTheStartWithOneLine(String name, String value) {
        assertRefused(Node.on(STORES).env(name, value), name);
    }

    @Test
    void aPortInUseIsNamed() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertRefused(Node.on(STORES).env("QUARKUS_HTTP_PORT", taken.getLocalPort()), "QUARKUS_HTTP_PORT");
        }
    }

    @Test
    void aDatabaseThatRefusesOrIsAwayIsNamed() {
        String wrongPassword = STORES.databaseUrl().replaceFirst(":\\w+@", ":hunter2@");
        assertRefused(
                Node.on(STORES).env("HOLDFAST_DATABASE_URL", wrongPassword),
                "HOLDFAST_DATABASE_URL",
                "password authentication failed");
        try (Proxy away = Proxy.to(wrongPassword)) {
            away.cut();
            assertRefused(Node.on(STORES).env("HOLDFAST_DATABASE_URL", away.url()), "HOLDFAST_DATABASE_URL");
        }
    }

    @Test
    void twoNodesCannotShareADirectory() {
        assertRefused(
                Node.on(STORES).env("HOLDFAST_DATA_DIR", Node.shared().dataDir()),
                "HOLDFAST_DATA_DIR",
                "in use by another node");
    }

    @Test
    void aNameThatARunningNodeHasIsRefusedInTheSameWay() {
        assertRefused(Node.on(Node.shared().stores()), "HOLDFAST_NODE_NAME", "clashes with the running node");
    }

    @Test
    void aNodeThatIsGivenItsStoresStartsNone() {
        assertThat(Node.shared().process().children()).isEmpty();
        assertThat(Node.shared().dataDir().resolve("stores")).doesNotExist();
    }

    @Test
    void theApiDescribesItselfAndHealthIsOnItsOwnPort() {
        Api open = new Api(Node.shared().url(), null);

        open.get("/q/openapi")
                .statusCode(200)
                .body(
                        containsString("/api/v1/tokens"),
                        containsString("repository_ids"),
                        containsString("- token: []"));
        open.get("/q/swagger-ui").statusCode(200).body(containsString("swagger"));
        open.as(Node.shared().token()).get("/q/metrics").statusCode(404);
        Node.shared().management().get("/q/health/started").statusCode(200);
        Node.shared().management().get("/q/health/ready").statusCode(200).body(containsString("postgresql"));
    }

    private static void assertRefused(Node node, String... words) {
        assertThat(node.launch().awaitExit()).isEqualTo(2);
        assertThat(node.log()).hasLineCount(1).contains(words).doesNotContain("hunter2");
    }
}
