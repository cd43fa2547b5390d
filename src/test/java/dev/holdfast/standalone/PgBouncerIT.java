package dev.holdfast.standalone;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.security.auth.module.UnixSystem;
import dev.holdfast.config.BadSetting;
import dev.holdfast.config.Secret;
import dev.holdfast.harness.BranchWriter;
import dev.holdfast.harness.Fork;
import dev.holdfast.harness.Health;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Tool;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A real PgBouncer with its default settings, and one database for each of its modes. */
@Tag("slow")
class PgBouncerIT {
    private static final int PORT = Fork.freePort();

    private static Stores stores;
    private static Process pooler;

    @BeforeAll
    static void start() throws IOException {
        // It refuses to run as root, which in a user namespace it is not.
        List<String> command =
                new ArrayList<>(new UnixSystem().getUid() == 0 ? List.of("unshare", "--user") : List.of());
        command.addAll(List.of(new Tool("pgbouncer").require(), "pgbouncer.ini"));
        stores = Stores.fresh();
        Path home = Leftovers.directory("pgbouncer");
        Files.writeString(home.resolve("users"), "\"" + login().replace(":", "\" \"") + "\"\n");
        Files.writeString(home.resolve("pgbouncer.ini"), """
                [databases]
                session = %1$s pool_mode=session
                transaction = %1$s pool_mode=transaction
                statement = %1$s pool_mode=statement
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %2$s
                unix_socket_dir =
                auth_type = scram-sha-256
                auth_file = users
                """.formatted(
                        "host=127.0.0.1 port=" + stores.postgres().port() + " dbname=" + stores.databaseName(), PORT));
        pooler = new ProcessBuilder(command)
                .directory(home.toFile())
                .redirectErrorStream(true)
                .redirectOutput(home.resolve("log").toFile())
                .start();
        Leftovers.watch(pooler.toHandle());
        await().untilAsserted(() -> assertThat(home.resolve("log")).content().contains("process up"));
    }

    @AfterAll
    static void stop() {
        if (pooler != null) {
            pooler.destroyForcibly();
        }
    }

    @Test
    void sessionModeWorks() {
        try (Node node =
                Node.on(stores).env("HOLDFAST_DATABASE_URL", url("session")).start()) {
            BranchWriter writer = BranchWriter.on(node);
            writer.write().expect(200);
            writer.repo().pin("review/1", writer.sha()).statusCode(200);
            assertThat(writer.repo().canFetch(writer.sha())).isTrue();
            Health.awaitUp(node);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"transaction", "statement"})
    void theOtherModesAreRefusedByName(String mode) {
        assertThatThrownBy(() -> PostgresCheck.run(new Secret(url(mode))))
                .isInstanceOf(BadSetting.class)
                .hasMessageContainingAll("HOLDFAST_DATABASE_URL", mode, "pool_mode = session");
    }

    private static String login() {
        return URI.create(stores.databaseUrl()).getUserInfo();
    }

    private static String url(String mode) {
        return "postgresql://" + login() + "@127.0.0.1:" + PORT + "/" + mode;
    }
}
