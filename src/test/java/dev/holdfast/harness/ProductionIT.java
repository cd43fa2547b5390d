package dev.holdfast.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.startsWith;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The {@link Production} setup is what it claims to be. Otherwise every test could pass on the embedded servers, unnoticed. */
@EnabledIfSystemProperty(named = Production.PROPERTY, matches = "true", disabledReason = "bin/test-production runs it")
class ProductionIT {
    private final Node node = Node.shared();
    private final Stores stores = node.stores();

    @Test
    void theServersAreTheSystemsOwn() throws Exception {
        assertThat(Path.of(stores.value(String.class, "SELECT setting FROM pg_config WHERE name = 'BINDIR'")))
                .isEqualTo(Production.postgresProgram("postgres").toRealPath().getParent());
        assertThat(stores.redis().program())
                .isEqualTo(Path.of(System.getProperty("holdfast.redis-server")).toRealPath());
    }

    @Test
    void aNodeComesThroughPgBouncerWithFewRights() throws Exception {
        BranchWriter.on(node).write().expect(200);

        assertThat(stores.sql("""
                        SELECT DISTINCT rolsuper FROM pg_stat_activity JOIN pg_roles ON rolname = usename
                        WHERE datname = current_database() AND application_name LIKE 'holdfast %'""")).singleElement().isEqualTo(Map.of("rolsuper", false));
        assertThat(stores.<String>redis(redis -> redis.clientList())).contains("user=holdfast");
        assertThat(stores.nodeDatabaseUrl())
                .doesNotContain(":" + stores.postgres().port() + "/");
        try (Connection connection = Stores.connect(stores.nodeDatabaseUrl());
                Statement statement = connection.createStatement();
                ResultSet order = statement.executeQuery("SELECT 'a' < 'B'")) {
            order.next();
            assertThat(order.getBoolean(1)).as("text sorts as in English").isTrue();
        }
    }

    @Test
    @Tag("slow")
    void writesResumeSoonAfterPostgresqlReturnsBehindPgBouncer() {
        try (Stores own = Stores.isolated();
                Node behind = Node.on(own).start()) {
            BranchWriter writer = BranchWriter.on(behind);
            own.postgres().stop();
            await().until(() -> !Health.whyDown(behind, "postgresql").isEmpty());
            assertThat(writer.write().status()).isGreaterThanOrEqualTo(500);

            writer.resumesAfter(own.postgres()::start);
        }
    }

    @Test
    void clientsComeThroughNginx() {
        Repo.create(node)
                .get("")
                .header("Server", startsWith("nginx"))
                .body("clone_url", startsWith(node.url() + "/git/"));
    }
}
