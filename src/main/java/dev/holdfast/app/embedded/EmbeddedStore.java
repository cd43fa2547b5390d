package dev.holdfast.app.embedded;

import dev.holdfast.platform.config.Secret;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * A server that runs as a child process, with its files in one directory, on loopback and behind a generated password. The server
 * outlives a node that is killed, so a start first stops any server that is still running. Only the caller may use the directory.
 */
public abstract sealed class EmbeddedStore permits EmbeddedPostgres, EmbeddedRedis {
    private static final Duration START_DEADLINE = Duration.ofMinutes(10);
    private static final Duration STOP_DEADLINE = Duration.ofMinutes(1);
    private static final Duration POLL = Duration.ofMillis(20);

    /** Linux has this program, and macOS does not. */
    private static final Path SETSID = Path.of("/usr/bin/setsid");

    final Path home;

    EmbeddedStore(Path home) {
        this.home = home;
    }

    /** Starts the server, on its last port if that is free, and returns its URL once it answers. */
    public Secret start() throws IOException {
        PrivateFiles.createDirectory(home);
        Secret password = PrivateFiles.secret(home.resolve("password"));
        install();
        stop();
        Files.deleteIfExists(pidFile());
        int port = port();
        Process server = launch(inOwnSession(command(port, password)));
        if (!await(() -> !server.isAlive() || isReady(), START_DEADLINE) || !server.isAlive()) {
            server.destroy();
            throw failure();
        }
        return new Secret(url(port, password));
    }

    /** Stops the server, whoever started it. */
    public void stop() {
        process().ifPresent(server -> {
            askToStop(server);
            if (!await(() -> !isServer(server), STOP_DEADLINE)) {
                server.destroyForcibly();
                await(() -> !isServer(server), STOP_DEADLINE);
            }
            // An exiting process stops showing its command a moment before it frees its port.
            await(() -> !server.isAlive(), Duration.ofSeconds(1));
        });
    }

    /** The running server. An unrelated process that has the server's last process ID, as after a reboot, does not count. */
    public Optional<ProcessHandle> process() {
        return lines(pidFile()).stream()
                .limit(1)
                .filter(line -> line.matches("\\d{1,18}"))
                .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
                .filter(this::isServer)
                .findFirst();
    }

    /** Unpacks the program and creates the data, unless that was done before. */
    abstract void install() throws IOException;

    abstract Path program();

    /** A file whose first line the server sets to its process ID. */
    abstract Path pidFile();

    abstract List<String> command(int port, Secret password) throws IOException;

    abstract boolean isReady();

    abstract String url(int port, Secret password);

    abstract void askToStop(ProcessHandle server);

    Process launch(List<String> command) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(home.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()));
        // The node's environment holds its secrets, and may hold PGDATA or PGPORT for another server.
        builder.environment().keySet().retainAll(Set.of("PATH"));
        builder.environment().put("LC_ALL", "C");
        return builder.start();
    }

    IOException failure() {
        List<String> lines = lines(log());
        return new IOException(log() + " ends: "
                + String.join(" ", lines.subList(Math.max(0, lines.size() - 3), lines.size())));
    }

    /** The file's lines, or none if the file cannot be read. */
    static List<String> lines(Path file) {
        try {
            return Files.readAllLines(file, StandardCharsets.ISO_8859_1);
        } catch (IOException e) {
            return List.of();
        }
    }

    /** In its own session, a server does not get the Ctrl-C that is meant for the node. The node needs the server while it drains. */
    private static List<String> inOwnSession(List<String> command) {
        return Files.isExecutable(SETSID)
                ? Stream.concat(Stream.of(SETSID.toString()), command.stream()).toList()
                : command;
    }

    private Path log() {
        return home.resolve("log");
    }

    private int port() throws IOException {
        Path file = home.resolve("port");
        int port = lines(file).stream()
                .filter(line -> line.matches("[1-5]?\\d{4}"))
                .map(Integer::valueOf)
                .filter(Ports::isFree)
                .findFirst()
                .orElseGet(Ports::free);
        Files.writeString(file, port + "\n");
        return port;
    }

    private boolean isServer(ProcessHandle process) {
        try {
            Optional<String> command = process.info().command();
            return command.isPresent() && Files.isSameFile(Path.of(command.get()), program());
        } catch (IOException e) {
            return false;
        }
    }

    private static boolean await(BooleanSupplier condition, Duration deadline) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > deadline.toNanos()) {
                return false;
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
        return true;
    }
}
