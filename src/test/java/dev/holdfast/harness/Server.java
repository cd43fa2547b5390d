package dev.holdfast.harness;

import dev.holdfast.standalone.EmbeddedPostgres;
import dev.holdfast.standalone.EmbeddedRedis;
import dev.holdfast.standalone.EmbeddedStore;
import java.net.URI;
import java.nio.file.Path;

/** A PostgreSQL or Redis server, run by the same code as a node's embedded one. It keeps its port across restarts. */
public final class Server {
    /** Unpacked once, and kept between runs. */
    static final Path PROGRAMS = Path.of("target", "store-programs").toAbsolutePath();

    private final EmbeddedStore store;
    private URI url;

    private Server(EmbeddedStore store) {
        this.store = store;
        Leftovers.atExit(store::stop);
        start();
    }

    static Server postgres() {
        return new Server(new EmbeddedPostgres(Leftovers.directory("postgresql"), PROGRAMS));
    }

    static Server redis() {
        return new Server(new EmbeddedRedis(Leftovers.directory("redis"), PROGRAMS));
    }

    /** Redis Sentinel with this configuration, for the test to end. Some Redis must have been started before. */
    public static Process sentinel(Path config) {
        Process sentinel = Unchecked.get(
                () -> new ProcessBuilder(PROGRAMS.resolve("redis-server").toString(), config.toString(), "--sentinel")
                        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                        .start());
        Leftovers.watch(sentinel.toHandle());
        return sentinel;
    }

    public void start() {
        url = URI.create(Unchecked.get(store::start).reveal());
        Leftovers.watch(store.process().orElseThrow());
    }

    public void stop() {
        store.stop();
    }

    public int port() {
        return url.getPort();
    }

    /** The URL of one database on this server. */
    String url(String database) {
        return url.getScheme() + "://" + url.getAuthority() + "/" + database
                + (url.getQuery() == null ? "" : "?" + url.getQuery());
    }
}
