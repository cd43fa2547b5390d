package dev.holdfast.migrations;

import static org.awaitility.Awaitility.await;

import dev.holdfast.config.Secret;
import dev.holdfast.db.PostgresUrl;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Tool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** PgBouncer in front of a migration's database, in two modes. Its URLs are known before it starts. */
final class TargetPooler implements AutoCloseable {
    private final String target;
    private final int port;
    private Process process;

    TargetPooler(Db target) {
        this.target = target.url();
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            this.port = free.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Db bySession() {
        return database("sessions");
    }

    Db byTransaction() {
        return database("transactions");
    }

    TargetPooler start() throws IOException {
        List<String> command = new ArrayList<>(List.of(new Tool("pgbouncer").require()));
        PostgresUrl url = new PostgresUrl(new Secret(target));
        String server = "host=%s port=%d dbname=%s user=%s password=%s"
                .formatted(
                        url.address().host(),
                        url.address().port(),
                        URI.create(target).getPath().substring(1),
                        url.user(),
                        url.password().reveal());
        Path directory = Leftovers.directory("pgbouncer");
        Path log = directory.resolve("log");
        Path settings = Files.writeString(directory.resolve("pgbouncer.ini"), """
                [databases]
                sessions = %1$s pool_mode=session
                transactions = %1$s pool_mode=transaction
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %2$d
                unix_socket_dir =
                auth_type = any
                """.formatted(server, port));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--user=nobody");
        }
        command.add(settings.toString());
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Leftovers.watch(process.toHandle());
        await().until(() -> Files.readString(log), text -> text.contains("process up"));
        return this;
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }

    private Db database(String name) {
        return new Db(name, "postgresql://anyone:unchecked@127.0.0.1:" + port + "/" + name);
    }
}
