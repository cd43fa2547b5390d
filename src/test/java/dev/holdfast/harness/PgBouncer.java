package dev.holdfast.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A real PgBouncer. Its URLs are known before it starts. */
public final class PgBouncer implements AutoCloseable {
    private final URI target;
    private final int port = Fork.freePort();
    private Process process;

    /** In front of this database, with the URL's user as its only one. */
    public PgBouncer(String databaseUrl) {
        this.target = URI.create(databaseUrl);
    }

    /** The mode is {@code session}, {@code transaction} or {@code statement}. */
    public String url(String mode) {
        return "postgresql://" + target.getUserInfo() + "@127.0.0.1:" + port + "/" + mode;
    }

    /** Starts it with its default settings, and one name for the database in each mode. */
    public PgBouncer start() throws IOException {
        String server = "host=127.0.0.1 port=" + target.getPort() + " dbname="
                + target.getPath().substring(1);
        return start("""
                [databases]
                session = %1$s pool_mode=session
                transaction = %1$s pool_mode=transaction
                statement = %1$s pool_mode=statement
                [pgbouncer]
                auth_type = scram-sha-256
                """.formatted(server));
    }

    /** Starts it as docs/stores.md configures it, for every database of the server. {@link #url} then takes a database's name. */
    PgBouncer startAsInManual() throws IOException {
        String manual = Production.fromManual("stores.md", "ini")
                .replaceFirst("holdfast = host=.*", "* = host=127.0.0.1 port=" + target.getPort())
                .replaceAll("(listen_addr|listen_port|auth_file) = .*\n", "");
        assertThat(manual).doesNotContain(".internal");
        // Each test leaves the connections of its own database behind, and together they would fill the server.
        return start(manual + "server_idle_timeout = 5\n");
    }

    /** The settings end with the section {@code [pgbouncer]}. */
    private PgBouncer start(String settings) throws IOException {
        // It refuses to run as root, which in a user namespace it is not.
        List<String> command =
                new ArrayList<>(new UnixSystem().getUid() == 0 ? List.of("unshare", "--user") : List.of());
        command.addAll(List.of(new Tool("pgbouncer").require(), "pgbouncer.ini"));
        Path home = Leftovers.directory("pgbouncer");
        Files.writeString(home.resolve("users"), "\"" + target.getUserInfo().replace(":", "\" \"") + "\"\n");
        Files.writeString(home.resolve("pgbouncer.ini"), settings + """
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_file = users
                """.formatted(port));
        process = new ProcessBuilder(command)
                .directory(home.toFile())
                .redirectErrorStream(true)
                .redirectOutput(home.resolve("log").toFile())
                .start();
        Leftovers.watch(process.toHandle());
        await().untilAsserted(() -> assertThat(home.resolve("log")).content().contains("process up"));
        return this;
    }

    @Override
    public void close() {
        if (process != null) {
            process.destroyForcibly();
        }
    }
}
