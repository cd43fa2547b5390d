package dev.holdfast.app.startup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Certificate;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Stores;
import java.net.URLEncoder;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class PostgresTlsIT {
    private static final Certificate CERTIFICATE = Certificate.create();
    private static final String PASSWORD = "${a}+b$$/\\$";
    private static Stores stores;

    @BeforeAll
    static void startPostgresWithTls() {
        stores = Stores.isolated();
        stores.sql("CREATE ROLE odd LOGIN SUPERUSER PASSWORD '" + PASSWORD + "'");
        stores.sql("ALTER SYSTEM SET ssl_cert_file = '" + CERTIFICATE.file() + "'");
        stores.sql("ALTER SYSTEM SET ssl_key_file = '" + CERTIFICATE.key() + "'");
        stores.sql("ALTER SYSTEM SET ssl = on");
        stores.postgres().stop();
        stores.postgres().start();
    }

    @AfterAll
    static void stop() {
        stores.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sslmode=prefer", "sslmode=verify-full&sslrootcert="})
    void bothClientsUseTlsAndAnOddPassword(String query) {
        try (Node node =
                node(query.endsWith("=") ? query + CERTIFICATE.file() : query).start()) {
            node.api().get("/tokens").statusCode(200);

            assertThat(stores.sql(
                            "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE usename = 'odd'"))
                    .containsOnly(Map.of("ssl", true));
        }
    }

    @Test
    void aCertificateFromAnotherIssuerStopsTheStart() {
        Node node = node("sslmode=verify-ca&sslrootcert=" + Certificate.create().file());

        assertThat(node.launch().awaitExit()).isEqualTo(2);
        assertThat(node.log()).contains("HOLDFAST_DATABASE_URL", "SSL");
    }

    private static Node node(String query) {
        return Node.on(stores)
                .env(
                        "HOLDFAST_DATABASE_URL",
                        "postgresql://odd:%s@127.0.0.1:%s/%s?%s"
                                .formatted(
                                        URLEncoder.encode(PASSWORD, UTF_8),
                                        stores.postgres().port(),
                                        stores.databaseName(),
                                        query));
    }
}
