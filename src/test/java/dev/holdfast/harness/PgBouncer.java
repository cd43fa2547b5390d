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

/** A real PgBouncer with its default settings, in front of one database. Its URLs are known before it starts. */
public final class PgBouncer implements AutoCloseable {
    private final URI target;
    private final int port = Fork.freePort();
    private Process process;

    public PgBouncer(String databaseUrl) {
        this.target = URI.create(databaseUrl);
    }

    /** The mode is {@code session}, {@code transaction} or {@code statement}. */
    public String url(String mode) {
        return "postgresql://" + target.getUserInfo() + "@127.0.0.1:" + port + "/" + mode;
    }

    public PgBouncer start() throws IOException {
        // It refuses to run as root, which in a user namespace it is not.
        List<String> command =
                new ArrayList<>(new UnixSystem().getUid() == 0 ? List.of("unshare", "--user") : List.of());
        command.addAll(List.of(new Tool("pgbouncer").require(), "pgbouncer.ini"));
        Path home = Leftovers.directory("pgbouncer");
        Files.writeString(home.resolve("users"), "\"" + target.getUserInfo().replace(":", "\" \"") + "\"\n");
        String server = "host=127.0.0.1 port=" + target.getPort() + " dbname="
                + target.getPath().substring(1);
        Files.writeString(home.resolve("pgbouncer.ini"), """
                [databases]
                session = %1$s pool_mode=session
                transaction = %1$s pool_mode=transaction
                statement = %1$s pool_mode=statement
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %2$d
                unix_socket_dir =
                auth_type = scram-sha-256
                auth_file = users
                """.formatted(server, port));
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
