package dev.holdfast.harness;

import static org.awaitility.Awaitility.await;

import dev.holdfast.app.embedded.EmbeddedPostgres;
import dev.holdfast.app.embedded.EmbeddedRedis;
import dev.holdfast.app.embedded.EmbeddedStore;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.util.FileUtils;
import redis.clients.jedis.Jedis;

/**
 * A PostgreSQL or Redis server, run by the same code as a node's embedded one. It keeps its port across restarts. In {@link Production}
 * the program is the system's own, and nodes have a user of their own on it.
 */
public final class Server {
    /** The role that owns each database in {@link Production}. The role {@code holdfast} is the superuser. */
    static final String OWNER = "owner";

    /** The embedded programs are unpacked once, and kept between runs. */
    static final Path PROGRAMS = Production.ENABLED
            ? Production.programs()
            : Path.of("target", "store-programs-" + Fork.NUMBER).toAbsolutePath();

    private final Path home;
    private final EmbeddedStore store;
    private URI url;
    private PgBouncer pooler;

    private Server(Path home, BiFunction<Path, Path, EmbeddedStore> kind) {
        this.home = home;
        this.store = kind.apply(home, PROGRAMS);
        Leftovers.atExit(store::stop);
    }

    static Server postgres() {
        return new Server(Leftovers.directory("postgresql"), EmbeddedPostgres::new).start();
    }

    static Server redis() {
        return new Server(Leftovers.directory("redis"), EmbeddedRedis::new).start();
    }

    /** Redis Sentinel with this configuration, for the test to end. Some Redis must have been started before. */
    public static Process sentinel(Path config) {
        return bareRedis(config.toString(), "--sentinel");
    }

    /** Redis with these arguments, for the test to end. Some Redis must have been started before. */
    public static Process bareRedis(String... arguments) {
        List<String> command =
                new ArrayList<>(List.of(PROGRAMS.resolve("redis-server").toString()));
        command.addAll(List.of(arguments));
        Process server = Unchecked.get(() -> new ProcessBuilder(command)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start());
        Leftovers.watch(server.toHandle());
        return server;
    }

    /** Does nothing unless some embedded PostgreSQL has been started before. */
    static void copyUnpackedPostgresTo(Path programs) {
        Path unpacked = PROGRAMS.resolve("postgresql-17");
        if (!Production.ENABLED && Files.exists(unpacked)) {
            Unchecked.run(() -> Files.createDirectories(programs));
            run(Stream.of("cp", "-pR", unpacked.toString(), programs.toString()));
        }
    }

    /** A second Redis with the same password, which is not yet a replica. */
    Server redisTwin() {
        return copy(EmbeddedRedis::new, "password").start();
    }

    /** A streaming standby of this PostgreSQL, which is restarted to be copied. */
    Server standby() {
        stop();
        Server standby = copy(EmbeddedPostgres::new, "password", "data");
        standby.startAsStandbyOf(start());
        return standby;
    }

    /** For a PostgreSQL that is stopped, and has no writes that the other lacks. */
    public void startAsStandbyOf(Server primary) {
        Unchecked.run(() -> {
            Files.writeString(home.resolve("data/standby.signal"), "");
            Files.writeString(home.resolve("data/postgresql.auto.conf"), "primary_conninfo = '" + primary.url + "'\n");
        });
        start();
    }

    /** Adds to a PostgreSQL's configuration, from its next start on. Its copies inherit the lines. */
    public void configure(String lines) {
        Unchecked.run(() -> Files.writeString(home.resolve("data/postgresql.conf"), lines, StandardOpenOption.APPEND));
    }

    /**
     * For a PostgreSQL that is stopped, whatever writes it has: replaces its data by a base backup of a running primary, and starts it as
     * that one's standby. The primary's {@code wal_keep_size} must cover what it writes meanwhile.
     */
    public void startAsCopyOf(Server primary) {
        Path data = home.resolve("data");
        Unchecked.run(() -> {
            FileUtils.delete(data.toFile(), FileUtils.RECURSIVE);
            try (Connection session = Stores.connect(primary.url("holdfast"));
                    Statement backup = session.createStatement()) {
                backup.execute("SELECT pg_backup_start('standby', fast => true)");
                copyRunning(primary.home.resolve("data"), data);
                ResultSet label = backup.executeQuery("SELECT labelfile FROM pg_backup_stop(false)");
                label.next();
                Files.writeString(data.resolve("backup_label"), label.getString(1));
            }
        });
        startAsStandbyOf(primary);
    }

    public Server start() {
        url = URI.create(Unchecked.get(store::start).reveal());
        Leftovers.watch(store.process().orElseThrow());
        if (Production.ENABLED && store instanceof EmbeddedRedis) {
            addRedisUser();
        }
        return this;
    }

    public void stop() {
        store.stop();
    }

    /** Ends PostgreSQL at once, so that what it has not written is lost. */
    public void crash() {
        ProcessHandle server = store.process().orElseThrow();
        signal("QUIT", Stream.of(server));
        await().pollInterval(Duration.ofMillis(20)).until(() -> store.process().isEmpty());
    }

    /** Stops all its processes. Its port still accepts connections, and nothing answers on them. */
    public Faults.Fault frozen() {
        ProcessHandle server = store.process().orElseThrow();
        signal("STOP", Stream.of(server));
        signal("STOP", server.descendants());
        return () -> signal("CONT", Stream.concat(server.descendants(), Stream.of(server)));
    }

    public int port() {
        return url.getPort();
    }

    /** The URL of one database on this server. */
    String url(String database) {
        return url.getScheme() + "://" + url.getAuthority() + "/" + database
                + (url.getQuery() == null ? "" : "?" + url.getQuery());
    }

    /** The URL that a node gets for one database on this server. */
    synchronized String nodeUrl(String database) {
        if (!Production.ENABLED) {
            return url(database);
        }
        if (store instanceof EmbeddedRedis) {
            return url(database).replace("//default:", "//holdfast:");
        }
        if (pooler == null) {
            pooler = Unchecked.get(new PgBouncer(ownerUrl(database))::startAsInManual);
        }
        return pooler.url(database);
    }

    /** Leads straight to this PostgreSQL, as {@link #OWNER}. */
    String ownerUrl(String database) {
        return url(database).replace("//holdfast:", "//" + OWNER + ":");
    }

    /** All users of a server have this password. */
    String password() {
        return url.getUserInfo().replaceFirst(".*:", "");
    }

    /** The file that the running server was started from. */
    Path program() {
        return Path.of(store.process().orElseThrow().info().command().orElseThrow());
    }

    /** Runs the manual's command. Redis forgets the user when it stops. */
    private void addRedisUser() {
        String[] rules = Production.fromManual("stores.md", "redis")
                .strip()
                .replace("ACL SETUSER holdfast ", "")
                .replace(">password", ">" + password())
                .split(" ", -1);
        try (Jedis admin = new Jedis(url)) {
            admin.aclSetUser("holdfast", rules);
        }
    }

    private Server copy(BiFunction<Path, Path, EmbeddedStore> kind, String... files) {
        Path other = Leftovers.directory("copy");
        for (String file : files) {
            run(Stream.of("cp", "-pR", home.resolve(file).toString(), other.toString()));
        }
        return new Server(other, kind);
    }

    /** Leaves out the server's process ID, and the segments of its write-ahead log, which a standby streams. */
    private static void copyRunning(Path from, Path to) throws IOException {
        if (from.getFileName().toString().matches("postmaster\\.pid|[0-9A-F]{24}.*")) {
            return;
        }
        try {
            Files.copy(from, to, StandardCopyOption.COPY_ATTRIBUTES);
        } catch (NoSuchFileException removedMeanwhile) {
            return;
        }
        for (String name : Objects.requireNonNullElse(from.toFile().list(), new String[0])) {
            copyRunning(from.resolve(name), to.resolve(name));
        }
    }

    private static void signal(String name, Stream<ProcessHandle> processes) {
        String ids = processes.map(process -> Long.toString(process.pid())).collect(Collectors.joining(" "));
        run(Stream.of("sh", "-c", "kill -" + name + " " + ids));
    }

    private static void run(Stream<String> command) {
        Unchecked.run(() -> new ProcessBuilder(command.toList()).start().waitFor());
    }
}
