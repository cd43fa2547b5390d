package dev.holdfast.harness;

import static org.awaitility.Awaitility.await;

import dev.holdfast.app.embedded.EmbeddedPostgres;
import dev.holdfast.app.embedded.EmbeddedRedis;
import dev.holdfast.app.embedded.EmbeddedStore;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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

    private static void signal(String name, Stream<ProcessHandle> processes) {
        String ids = processes.map(process -> Long.toString(process.pid())).collect(Collectors.joining(" "));
        run(Stream.of("sh", "-c", "kill -" + name + " " + ids));
    }

    private static void run(Stream<String> command) {
        Unchecked.run(() -> new ProcessBuilder(command.toList()).start().waitFor());
    }
}
