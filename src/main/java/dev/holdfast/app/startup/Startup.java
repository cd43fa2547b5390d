package dev.holdfast.app.startup;

import static dev.holdfast.platform.config.OperatorSettings.DATABASE_URL;
import static dev.holdfast.platform.config.OperatorSettings.REDIS_URL;
import static java.util.Objects.requireNonNull;

import dev.holdfast.app.embedded.EmbeddedPostgres;
import dev.holdfast.app.embedded.EmbeddedRedis;
import dev.holdfast.app.embedded.EmbeddedStore;
import dev.holdfast.app.move.MoveMarker;
import dev.holdfast.app.move.MoveRefusal;
import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.Environment;
import dev.holdfast.platform.config.OperatorSettings;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.PostgresUrl;
import io.quarkus.runtime.ImageMode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The steps of a start that come before Quarkus boots. Whatever can be checked without touching the disk is checked first. */
final class Startup implements AutoCloseable {
    /** The image builder sees this as a constant, and therefore leaves the embedded stores out of the binary. */
    private static final boolean NATIVE = ImageMode.current().isNativeImage();

    private static final String PROGRAMS = "programs";

    private final List<EmbeddedStore> stores = new ArrayList<>();
    private @Nullable DataDirectory directory;

    /** @throws BadSetting with what the operator must change */
    synchronized StartupResult prepare(Environment env) {
        OperatorSettings settings = OperatorSettings.from(env);
        if (NATIVE) {
            settings.requireStores("for the native binary, which has no embedded stores");
        }
        checkUrls(settings);
        ListenAddress api = ListenAddress.of(env, "http", 8080);
        ListenAddress management = ListenAddress.of(env, "management", 9000);

        DataDirectory data = new DataDirectory(settings.dataDir());
        directory = data;
        new MoveMarker(settings.dataDir())
                .requireStartAllowed(settings.databaseUrl().isEmpty());
        ListenAddress.checkFree(List.of(api, management));
        List<String> warnings = warnings(env, settings);
        settings.databaseUrl().flatMap(PostgresCheck::run).ifPresent(warnings::add);
        Secret token = settings.adminToken().orElseGet(data::adminToken);

        Map<String, Secret> embedded = NATIVE ? Map.of() : startStores(settings, data.stores());
        data.publish(embedded);
        Secret database = settings.databaseUrl().orElseGet(() -> requireNonNull(embedded.get(DATABASE_URL)));
        Secret redis = settings.redisUrl().orElseGet(() -> requireNonNull(embedded.get(REDIS_URL)));
        Optional<Path> tokenFile =
                settings.adminToken().isPresent() ? Optional.empty() : Optional.of(data.adminTokenFile());
        return new StartupResult(
                settings.complete(database, token), new RedisUrl(redis), api, management, tokenFile, warnings);
    }

    /** Starts the embedded stores for other processes to use, and returns the directory that holds their URLs. */
    synchronized Path prepareStores(Environment env) {
        OperatorSettings settings = OperatorSettings.from(env);
        if (NATIVE) {
            throw new BadSetting(
                    CommandLine.STORES, "needs the JVM package. The native binary has no embedded stores.");
        }
        DataDirectory data = new DataDirectory(settings.dataDir());
        directory = data;
        data.publish(startStores(settings, data.stores()));
        return settings.dataDir();
    }

    /** Locks the data directory and starts its embedded PostgreSQL read-only, as the source of a move. Returns that server's URL. */
    synchronized Secret prepareMove(OperatorSettings settings) {
        if (NATIVE) {
            throw new MoveRefusal(
                    "The native binary has no embedded stores. Use the JVM package that made the database.");
        }
        checkUrls(settings);
        new MoveMarker(settings.dataDir()).requireNotMoved();
        EmbeddedPostgres source = postgres(DataDirectory.storesIn(settings.dataDir()));
        if (!source.hasData()) {
            throw new BadSetting(
                    OperatorSettings.DATA_DIR,
                    "is " + settings.dataDir() + ", which has no embedded database. Name the node's data directory.");
        }
        directory = new DataDirectory(settings.dataDir(), "Stop that node first.");
        stores.add(source);
        try {
            return source.readOnly().start();
        } catch (IOException e) {
            throw new MoveRefusal("The embedded PostgreSQL did not start (" + e.getMessage() + ").");
        }
    }

    /** Stops the stores. It first waits for a start that is under way, so that a signal during the start leaves no store behind. */
    @Override
    public synchronized void close() {
        stores.forEach(EmbeddedStore::stop);
        if (directory != null) {
            directory.close();
        }
    }

    private Map<String, Secret> startStores(OperatorSettings settings, Path home) {
        Map<String, Secret> urls = new TreeMap<>();
        if (settings.databaseUrl().isEmpty()) {
            // A database that has moved can still be read, and no node accepts it.
            boolean moved = new MoveMarker(settings.dataDir()).exists();
            start(DATABASE_URL, moved ? postgres(home).readOnly() : postgres(home), urls);
        }
        if (settings.redisUrl().isEmpty()) {
            start(REDIS_URL, new EmbeddedRedis(home.resolve("redis"), home.resolve(PROGRAMS)), urls);
        }
        return urls;
    }

    private static EmbeddedPostgres postgres(Path home) {
        return new EmbeddedPostgres(home.resolve("postgresql"), home.resolve(PROGRAMS));
    }

    private void start(String setting, EmbeddedStore store, Map<String, Secret> urls) {
        stores.add(store);
        try {
            urls.put(setting, store.start());
        } catch (IOException e) {
            throw new BadSetting(
                    setting,
                    "is unset, and the embedded store did not start (" + e.getMessage()
                            + "). Mend that, or set it to a server of your own.");
        }
    }

    private static void checkUrls(OperatorSettings settings) {
        settings.databaseUrl().ifPresent(url -> checkPostgresUrl(DATABASE_URL, url));
        settings.redisUrl().ifPresent(url -> checkUrl(REDIS_URL, "redis://:password@host:port", url, RedisUrl::new));
        settings.migrationDatabases()
                .forEach((key, url) -> checkPostgresUrl(OperatorSettings.migrationDatabaseSetting(key), url));
    }

    private static void checkPostgresUrl(String setting, Secret url) {
        checkUrl(setting, "postgresql://user:password@host:port/db", url, PostgresUrl::parse);
    }

    private static void checkUrl(String setting, String form, Secret url, Consumer<Secret> parser) {
        try {
            parser.accept(url);
        } catch (IllegalArgumentException e) {
            throw new BadSetting(setting, "must look like " + form + ", but it " + e.getMessage() + ".");
        }
    }

    private static List<String> warnings(Environment env, OperatorSettings settings) {
        List<String> warnings = new ArrayList<>();
        env.unknown().forEach(name -> warnings.add(name + " is not a setting and has no effect. Check its spelling."));
        if (settings.node().cluster() != null && settings.adminToken().isEmpty()) {
            warnings.add(OperatorSettings.ADMIN_TOKEN
                    + " is unset, so only this node accepts its admin token. Set it on every node.");
        }
        return warnings;
    }
}
